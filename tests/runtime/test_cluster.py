"""Index, evaluation and synthesis on a real Ray cluster of two nodes on loopback."""

import json
import os
import signal
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import pytest

from seecite import Library
from seecite.core.errors import UsageError
from seecite.evaluation.dataset import Dataset
from seecite.evaluation.runner import Condition, Evaluation
from seecite.index.embedding import encoders
from seecite.index.ingest import sync
from seecite.runtime.executor import run_jobs
from seecite.training.synthesis import synthesize
from tests.doubles import HashingEncoder, ScriptedModel, names, stand_in_for_networks
from tests.files import write_pdf
from tests.index.test_library_life import results

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux", reason="Ray has several nodes only on Linux"),
]


def use_light_encoders():
    stand_in_for_networks()


@pytest.fixture(scope="module")
def cluster():
    with pytest.MonkeyPatch.context() as patch, tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        patch.setenv("RAY_TMPDIR", scratch)
        patch.setenv("RAY_USAGE_STATS_ENABLED", "0")
        patch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # Keeps every node on loopback.
        patch.setenv("PYTHONPATH", str(Path(__file__).parents[2]), prepend=os.pathsep)
        import ray
        from ray.cluster_utils import Cluster

        # That process asks the clouds' metadata addresses where it runs, even with usage reporting off.
        patch.setattr("ray._private.node.Node.start_api_server", lambda node, **options: None)
        node = {"num_cpus": 1, "num_gpus": 0, "object_store_memory": 10**8, "node_ip_address": "127.0.0.1"}
        nodes = Cluster(
            initialize_head=True, head_node_args=node | {"include_dashboard": False}, enable_token_auth=False
        )
        try:
            nodes.add_node(**node)
            ray.init(nodes.address, runtime_env={"worker_process_setup_hook": f"{__name__}.use_light_encoders"})
            yield nodes.address
        finally:
            ray.shutdown()
            nodes.shutdown()


@pytest.fixture
def dataset(tmp_path):
    (corpus := tmp_path / "corpus").mkdir()
    write_pdf(corpus / "a.pdf", "The walrus eats clams from the floor of the cold sea.")
    (corpus / "broken.pdf").write_text("not a PDF")
    questions = []
    for number in range(8):
        (corpus / f"{number}.txt").write_text(
            f"Otter {number} weighs {20 + number} kilos, unlike a walrus or a narwhal."
        )
        labels = {"answers": [f"{20 + number} kilos"], "evidence": [{"file": f"{number}.txt"}]}
        questions.append({"id": number, "question": f"What does otter {number} weigh?"} | labels)
    (tmp_path / "questions.jsonl").write_text("\n".join(map(json.dumps, questions)))
    return Dataset.load(tmp_path)


@dataclass
class Fatal(HashingEncoder):
    """Kills its process the first time that it meets one passage."""

    mark: Path = Path()

    def documents(self, content):
        if any("Otter 4" in str(each) for each in content) and not self.mark.exists():
            self.mark.write_text(str(os.getpid()))
            os.kill(os.getpid(), signal.SIGKILL)
        return super().documents(content)


def test_indexing_equals_a_local_run_though_a_worker_is_killed(cluster, dataset, tmp_path, monkeypatch):
    local, shared = Library(tmp_path / "local"), Library(tmp_path / "shared", ray=cluster)
    expected = local.add(dataset.corpus)
    monkeypatch.setattr(sync, "_PAGES_A_JOB", 0.5)
    monkeypatch.setattr(encoders, "PretrainedEncoder", lambda name, device: Fatal(name, device, tmp_path / "killed"))
    report = shared.add(dataset.corpus)
    assert int((tmp_path / "killed").read_text()) != os.getpid()
    assert (names(report.added), report.failed) == (names(expected.added), expected.failed)
    assert shared.scope().catalogue.item_ids == local.scope().catalogue.item_ids
    assert results(shared) == results(local)


def test_evaluation_and_synthesis_equal_local_runs(cluster, dataset, tmp_path):
    Library(tmp_path / "library").add(dataset.corpus)
    summaries, files = [], []
    for name, ray in (("local", None), ("shared", cluster)):
        library = Library(tmp_path / "library", ray=ray)
        model = ScriptedModel(answer="21 kilos")
        summary = Evaluation(dataset, library, tmp_path / name, model=model).run([Condition(), Condition("text")])
        summaries.append({own: {key: each[key] for key in each if key != "seconds"} for own, each in summary.items()})
        out = tmp_path / name / "out.jsonl"
        assert synthesize(library, out, [tmp_path / "questions.jsonl"], teacher=model, from_labels=True).kept >= 8
        files.append(out.read_text())
    assert summaries[0]["text"]["right_before"].mean == 1 / 8
    assert (summaries[0], files[0]) == (summaries[1], files[1])


class Counting:
    def __init__(self):
        self.jobs = 0

    def __call__(self, job):
        import ray

        time.sleep(0.2)
        self.jobs += 1
        if job == "refuse":
            raise UsageError("That cannot be done.")
        return job, ray.get_runtime_context().get_node_id(), self.jobs


def test_both_nodes_work_and_keep_what_they_load_and_errors_stay_plain(cluster):
    jobs, nodes, counts = zip(*run_jobs(Counting(), range(40), cluster), strict=True)
    assert (jobs, len(set(nodes))) == (tuple(range(40)), 2)
    assert max(counts) >= 10
    with pytest.raises(UsageError, match=r"^That cannot be done\.$"):
        list(run_jobs(Counting(), ["refuse"], cluster))
