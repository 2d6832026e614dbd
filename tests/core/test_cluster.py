import logging
import os
import signal

import pytest
from distributed import Client, LocalCluster
from sounds import chirps, encode, stored

from byear import Library, LibraryError


def test_a_cluster_gives_a_local_runs_features_though_a_worker_is_killed(tmp_path):
    for seed in range(14):
        encode(tmp_path / f"music/{seed}.flac", chirps(seed, 8))
    (tmp_path / "music/bad.mp3").write_text("not audio")
    with Library(tmp_path / "local") as local:
        local.add(tmp_path / "music")

    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": logging.CRITICAL}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster, Client(cluster) as client:
        victims = list(client.run(os.getpid).values())

        def kill_one_midway(progress):
            if (progress.task, progress.done) == ("Analysing", 4):
                os.kill(victims.pop(), getattr(signal, "SIGKILL", signal.SIGTERM))

        with Library(tmp_path / "remote", progress=kill_one_midway) as remote:
            assert remote.add(tmp_path / "music", cluster=cluster.scheduler_address).analysed == 14
    assert len(victims) == 1
    assert stored(remote.path) == stored(local.path)


def test_an_address_that_isnt_one_is_named(fresh, folder):
    with pytest.raises(LibraryError, match="no Dask scheduler answers at nonsense://"):
        fresh.add(folder, cluster="nonsense://127.0.0.1:1")
