"""What a researcher needs: a method of their own, rankings from elsewhere, and the stored arrays."""

import json
from importlib.metadata import version

import numpy as np
import pytest
from sklearn.metrics import average_precision_score, ndcg_score

from byear import QueryError, UnreadableError, UsageError
from byear.evaluate import measures
from byear.evaluate.compare import compare
from byear.evaluate.rankings import read_rankings
from byear.evaluate.truth import read_truth

OWN = """
def longest(library, query):
    tracks = sorted(library.tracks(), key=lambda track: -track.seconds)
    return [(track, track.seconds / tracks[0].seconds) for track in tracks]
"""


def test_map_and_ndcg_equal_scikit_learns():
    right, scores, ranks = [0, 1, 0, 0, 1, 1, 0], [7, 6, 5, 4, 3, 2, 1], [2, 5, 6]
    assert measures.average_precision(ranks, k=7, relevant=3) == pytest.approx(
        average_precision_score(right, scores)
    )
    for k in (1, 2, 5, 7):
        assert measures.ndcg(ranks, k=k, relevant=3) == pytest.approx(ndcg_score([right], [scores], k=k))


def test_an_own_method_searches_and_is_scored(byear, library, music, tmp_path):
    (tmp_path / "mine.py").write_text(OWN)
    first, second, *_ = sorted(library.tracks(), key=lambda track: -track.seconds)
    options = {"library": library.path, "cwd": tmp_path}
    found = json.loads(byear("similar", first.path, "--method", "mine:longest", "--json", **options).stdout)
    assert found["matches"][0]["id"] == second.id
    (tmp_path / "truth.csv").write_text(f"query,answer\n{music['copy']},{first.path}\n")
    scored = json.loads(
        byear("evaluate", "truth.csv", "--method", "mine:longest", "--json", **options).stdout
    )
    (query,) = scored["results"][0]["queries"]
    assert (scored["version"], query["rank"], query["retrieved"][0]["path"]) == (
        version("byear"),
        1,
        str(first.path),
    )


@pytest.mark.parametrize(
    "method", ["nowhere:at_all", "math:pi", "operator:is_not:x", "math:sqrt", "operator:is_not"]
)
def test_a_method_that_isnt_one_is_refused(library, music, method):
    with pytest.raises(UsageError):
        library.hum(music["copy"], method=method)


@pytest.mark.parametrize(
    "sheet",
    [
        "query,match\nq.wav,unknown\nq.wav,{wrong}\nq.wav,{right}\n",
        "Query;Track;Rank\nq;{right};3\nq;unknown;1\nq;{wrong};2\n",
        "query\tmatch\tscore\nQ.WAV\t{right}\t0,1\nq.wav\tunknown\t0,9\nq.wav\t{wrong}\t0,5\n",
    ],
)
def test_rankings_made_elsewhere_are_scored(library, music, tmp_path, sheet):
    right, wrong = music["greensleeves"].name, music["silent-night"].name
    for name in ("q.wav", "r.wav"):
        (tmp_path / name).touch()
    (tmp_path / "truth.csv").write_text(f"query,answer\nq.wav,{right}\nr.wav,{right}\n")
    (tmp_path / "theirs.csv").write_text(sheet.format(right=right, wrong=wrong))
    truth = read_truth(library, tmp_path / "truth.csv")
    contender, notes = read_rankings(library, truth, tmp_path / "theirs.csv")
    (result,) = compare(library, truth, [contender], at=[5])
    assert [outcome.ranks for outcome in result.outcomes] == [(3,), ()]
    assert (result.measures["map@5"].mean, len(notes)) == (pytest.approx(1 / 6), 1)
    (tmp_path / "theirs.csv").write_text("query,match,rank\nq.wav,x,first\n")
    with pytest.raises(UnreadableError, match="line 2"):
        read_rankings(library, truth, tmp_path / "theirs.csv")


@pytest.mark.parametrize("entry", ["a.mp3", ("a.mp3", "high"), (3, 0.5), ("a.mp3", float("nan"))])
def test_a_method_that_gives_no_pairs_of_track_and_score_is_refused(library, music, monkeypatch, entry):
    monkeypatch.setattr(measures, "wrong", lambda library, query: [entry], raising=False)
    with pytest.raises(UsageError, match="pairs of a track and its score"):
        library.hum(music["copy"], method=f"{measures.__name__}:wrong")


def test_an_export_of_no_tracks_has_every_array_as_a_full_one_does(library, tmp_path):
    def layout(**filters):
        library.export(tmp_path / "some.npz", **filters)
        with np.load(tmp_path / "some.npz") as saved:
            return {name: (array.dtype.kind, array.shape[1:]) for name, array in saved.items()}

    assert layout(artist="nobody at all") == layout()


def test_an_export_holds_each_tracks_arrays(byear, library, tmp_path):
    assert byear("export", tmp_path / "all.npz", library=library.path).returncode == 0
    tracks = library.tracks()
    with np.load(tmp_path / "all.npz", allow_pickle=False) as saved:
        assert saved["path"].tolist() == [str(track.path) for track in tracks]
        for number, track in enumerate(tracks):
            rows = {
                part: slice(*saved[f"{part}_starts"][number : number + 2])
                for part in ("vector", "melody", "embeddings")
            }
            assert np.array_equal(saved["melody_pitch"][rows["melody"]], library.melody(track)["pitch"])
            assert np.array_equal(
                saved["embeddings_vectors"][rows["embeddings"]], library.embeddings(track)["vectors"]
            )
            vectors = saved["vector_values"][rows["vector"]]
            assert np.linalg.norm(vectors, axis=1) == pytest.approx([] if track.is_midi else [1], abs=1e-3)
    with pytest.raises(QueryError):
        library.vector(next(track for track in tracks if track.is_midi))
