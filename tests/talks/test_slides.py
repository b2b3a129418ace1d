import json
import re

from backend.cli.main import main


def test_the_command_writes_slides_and_reports_a_broken_step_by_number(tmp_path, capsys):
    steps = [
        {"explorer": "focality", "title": "<i>Sum</i>", "caption": "It says {answer}."},
        {"explorer": "focality", "view": {"tab": "Nowhere"}},
    ]
    (talk := tmp_path / "talk.json").write_text(json.dumps({"steps": steps}))
    assert main(["talk", str(talk), "--html", str(tmp_path / "talk.html"), "--json"]) == 2
    printed = capsys.readouterr()
    good, broken = json.loads(printed.out)["steps"]
    assert re.match(r"It says 6", good["caption"]) and "by-type" in good["figures"]
    assert "tab: input should be" in broken["error"] and "Step 2" in printed.err
    html = (tmp_path / "talk.html").read_text("utf-8")
    assert "&lt;i&gt;Sum" in html and "Step 2 cannot be shown" in html
