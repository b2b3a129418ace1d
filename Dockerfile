# For a GPU host. PyPI's PyTorch brings its own CUDA libraries, so only the driver is the host's.
FROM python:3.12-slim

RUN useradd --create-home cutaway
WORKDIR /app
COPY requirements.txt .
RUN pip install --no-cache-dir -r requirements.txt
COPY . .

USER cutaway
# Models and cached results. Mount a volume here to keep them.
RUN mkdir /home/cutaway/.cache
VOLUME /home/cutaway/.cache
EXPOSE 8501
HEALTHCHECK CMD ["python", "-c", "import urllib.request as u; u.urlopen('http://127.0.0.1:8501/_stcore/health')"]
ENTRYPOINT ["python", "-m", "backend"]
CMD ["serve", "--server.address", "0.0.0.0", "--server.headless", "true"]
