import random
import re

import pytest

from backend.cli.main import main
from backend.occam.study import run
from backend.occam.study.held_out import held_out_sets
from backend.occam.study.scores import Outcome, Question, load_study, score_set
from backend.occam.training import shards


def test_only_the_final_answer_counts_and_errors_are_told_apart():
    replies = [
        "3 * 4 = 12, so 12",
        "It is 12. Then add 1 to get 13",
        "3 * 4 = 15",
        "3 + 4 = 7",
        "No idea",
    ]
    results = [
        (Question("3 bags of 4?", 12, chat=True), Outcome(reply, 10, 1)) for reply in replies
    ]
    score = score_set("set", "model", "occam", 1e-5, results)
    assert (score.right.successes, score.right.cases, score.arithmetic_errors) == (1, 5, 1)
    assert (score.equations.successes, score.equations.cases) == (2, 3)
    assert score.median_relative_error == pytest.approx(2 / 12)


def test_a_file_is_scored_and_a_second_run_generates_nothing(tmp_path, monkeypatch):
    (tmp_path / "sums.csv").write_text(
        'Question;Answer\n90417 * 663 =;"59,946,471"\n81234 - 977 =;80257\n'
    )
    command = ["study", "occam", str(tmp_path / "sums.csv"), "--out", str(tmp_path / "out.json")]
    assert main(command) == 0
    first = load_study(tmp_path / "out.json")
    assert [(s.system, s.right.successes) for s in first.scores] == [("plain", 0), ("occam", 2)]
    monkeypatch.delattr(run, "generate_batch")
    assert main(command) == 0
    assert load_study(tmp_path / "out.json") == first


def test_a_row_with_no_usable_answer_is_named(tmp_path, capsys):
    (tmp_path / "sums.csv").write_text("question,answer\n1 + 1 =,2\n2 + 2 =,lots\n")
    assert main(["study", "occam", str(tmp_path / "sums.csv")]) == 2
    assert "sums.csv, line 3: The answer is 'lots'" in capsys.readouterr().err


def test_no_training_example_holds_a_sentence_of_the_held_out_sets():
    def sentences(text):
        masked = re.sub(r"\(?-?\d[\d.,]*\d\)?|-?\d", "#", text.lower())
        return {
            part
            for part in re.split(r"(?<=[.?]) ", masked)
            if "#" in part and len(part.split()) > 5
        }

    examples = [e for kind in range(3) for e in shards._synthetic(kind, 2000, random.Random(0))]
    trained = set().union(
        *(sentences(f"{e.user_turn or ''} " + "".join(p.text for p in e.pieces)) for e in examples)
    )
    for name in ("unseen wording", "distracting numbers"):
        tested = set().union(*(sentences(q.text) for q in held_out_sets(200)[f"held-out/{name}"]))
        assert len(tested) > 10
        assert not tested & trained
