"""Revisions and failures of the hub, which is imitated by a folder."""

import shutil
import threading

import httpx2
import pytest
from huggingface_hub import constants
from huggingface_hub.errors import GatedRepoError, RevisionNotFoundError

from backend.focality import FocalityRequest, analyse
from backend.models import download
from backend.models.catalogue import BUILT_IN, model_spec
from backend.runtime.errors import InputError, ModelError
from backend.runtime.work import finish


@pytest.fixture
def publish(tmp_path, monkeypatch, saved):
    """Puts a network in the hub's cache, as a download of a branch of lab/model would."""
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.delattr(download, "snapshot_download")
    repository = tmp_path / "hub" / "models--lab--model"
    (repository / "refs").mkdir(parents=True)

    def put(network, branch, commit):
        (repository / "refs" / branch).write_text(commit * 40)
        return shutil.copytree(saved(network, commit), repository / "snapshots" / (commit * 40))

    return put


def analysed(model):
    return finish(analyse(FocalityRequest("12 + 30 =", model)))


def test_each_revision_is_its_own_model_and_a_branch_that_moves_is_seen(
    publish, build, assert_plain
):
    early, late, newer = (build(seed=seed) for seed in range(3))
    publish(early, "step1", "a")
    publish(late, "main", "b")
    assert_plain(analysed("lab/model@step1"), early)
    assert_plain(analysed("lab/model"), late)
    before = model_spec("lab/model").identity
    publish(newer, "main", "c")
    assert model_spec("lab/model").identity != before
    assert_plain(analysed("lab/model"), newer)
    assert_plain(analysed(f"lab/model@{'b' * 40}"), late)


def test_a_model_in_shards_needs_no_request(publish, build):
    folder = publish(build(), "main", "a")
    (folder / "model.safetensors").unlink()
    build().save_pretrained(folder, max_shard_size="40KB")
    assert finish(download.model_folder(model_spec("lab/model"))) == folder


def test_a_revision_stays_in_the_name_and_the_label(tmp_path):
    spec = model_spec("pythia-160m@refs/pr/1", "lab/lora@v2")
    assert (spec.repository, spec.revision) == (BUILT_IN[3].name, "refs/pr/1")
    assert spec.label == "pythia-160m@refs/pr/1 + lora@v2"
    assert model_spec(spec.name, spec.adapter) == spec
    (tmp_path / "run@2").mkdir()
    assert model_spec(str(tmp_path / "run@2")).revision is None
    with pytest.raises(InputError, match="no revision after"):
        model_spec("gpt2@")


@pytest.mark.parametrize(
    ("error", "advice"),
    [(GatedRepoError, "is gated.*HF_TOKEN"), (RevisionNotFoundError, "no revision 'step7'")],
)
def test_a_refusal_by_the_hub_says_what_to_do(monkeypatch, error, advice):
    def refuse(name, revision, **_):
        assert (name, revision) == ("lab/model", "step7")
        raise error("", response=httpx2.Response(403, request=httpx2.Request("GET", "/")))

    monkeypatch.setattr(download, "snapshot_download", refuse)
    with pytest.raises(ModelError, match=advice):
        finish(download.model_folder(model_spec("lab/model@step7")))


def test_a_mistyped_folder_is_not_blamed_on_the_network(tmp_path):
    with pytest.raises(ModelError, match="neither a folder on this machine nor a hub name"):
        finish(download.model_folder(model_spec(str(tmp_path / "missing"))))


@pytest.mark.parametrize("limit", ["_ANSWER_SECONDS", "_STALL_SECONDS"])
def test_a_hub_that_hangs_times_out_and_can_be_tried_again(monkeypatch, tmp_path, limit):
    released = threading.Event()

    def hang(*_, tqdm_class, **__):
        if limit == "_STALL_SECONDS":
            tqdm_class(total=200e6, unit="B").update(1e6)
        released.wait(20)

    monkeypatch.setattr(download, limit, 0.1)
    monkeypatch.setattr(download, "snapshot_download", hang)
    with pytest.raises(ModelError, match=r"sent nothing of lab/model for 0\.1 seconds"):
        finish(download.model_folder(model_spec("lab/model")))
    monkeypatch.setattr(download, "snapshot_download", lambda *_, **__: str(tmp_path))
    assert finish(download.model_folder(model_spec("lab/model"))) == tmp_path
    released.set()
