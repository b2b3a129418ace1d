from ..snippets import script


def python_for(request, selection):
    return script(request, "print(result.lengths)")
