import pytest

from backend.runtime.errors import InputError
from backend.text.files import decoded
from backend.text.prompts import clean_prompt


def test_a_pasted_prompt_equals_the_typed_one_and_keeps_its_last_space():
    assert clean_prompt("\ufeff cafe\u0301\r\n2\u00a0+\u200b 3 = ") == "café\n2 + 3 = "


@pytest.mark.parametrize(("prompt", "cause"), [(" \n", "empty"), ("1" * 2001, "2,001 characters")])
def test_a_prompt_outside_the_limits_is_refused(prompt, cause):
    with pytest.raises(InputError, match=cause):
        clean_prompt(prompt)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text", ["prompt\n3×4÷2=\n", "prompt\r\n5 € × 3 =\r\n", "prompt\n7²\n", "1,200 × 3\0"]
)
def test_files_read_the_same_however_they_were_saved(text, encoding):
    assert decoded(text.encode(encoding), "file") == text
