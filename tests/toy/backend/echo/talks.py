from ..talks.captions import by_name


def offered():
    return {"model": ["none"]}


def queue_of(request):
    return request.model


def subject(request):
    return request.prompt


def longest(shown):
    """The length of the longest word."""
    return max(shown.result.lengths)


FACTS = by_name(longest)
