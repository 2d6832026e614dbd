import os
import subprocess
import sys

import pytest

from byear.cli.processor import tune_libraries

DISABLED = "NPY_DISABLE_CPU_FEATURES"
ZEN_4 = ("AuthenticAMD", 25, "avx2 avx512f avx512dq")


@pytest.fixture
def tuned(tmp_path, monkeypatch):
    def environment(vendor, family, flags, **given):
        monkeypatch.setattr(os, "environ", given)
        text = f"processor\t: 0\nvendor_id\t: {vendor}\ncpu family\t: {family}\nflags\t\t: {flags}\n"
        (tmp_path / "cpuinfo").write_text(text)
        tune_libraries(tmp_path / "cpuinfo")
        monkeypatch.undo()
        return given

    return environment


def test_numpy_goes_without_avx512_on_zen_4(tuned):
    script = "import numpy as np; print(np.show_config('dicts')['SIMD Extensions'].get('found'))"
    environment = os.environ | tuned(*ZEN_4)
    found = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    assert "X86_V4" in environment[DISABLED]
    assert "X86_V4" not in found
    assert "AVX512" not in found


@pytest.mark.parametrize(
    "processor",
    [("AuthenticAMD", 25, "avx2"), ("AuthenticAMD", 26, "avx512f"), ("GenuineIntel", 6, "avx512f")],
)
def test_other_processors_keep_their_instructions(tuned, processor):
    assert DISABLED not in tuned(*processor)


def test_the_users_own_choice_of_instructions_stands(tuned):
    assert tuned(*ZEN_4, **{DISABLED: ""})[DISABLED] == ""
    assert DISABLED not in tuned(*ZEN_4, NPY_ENABLE_CPU_FEATURES="X86_V3")


def test_a_system_that_does_not_describe_its_processor_is_left_as_it_is(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "environ", {})
    tune_libraries(tmp_path / "absent")
    assert os.environ == {"OPENBLAS_NUM_THREADS": "1"}
