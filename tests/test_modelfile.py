import io
import json
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tuyere.detection.model import open_monitor
from tuyere.errors import InputError
from tuyere.models.modelfile import ModelFile


def with_manifest(model, **changes):
    original = zipfile.ZipFile(io.BytesIO(model.to_bytes()))
    changed = io.BytesIO()
    with zipfile.ZipFile(changed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("manifest.json", json.dumps(json.loads(original.read("manifest.json")) | changes))
        archive.writestr("arrays.safetensors", original.read("arrays.safetensors"))
    return changed.getvalue()


def assert_same(read, model):
    assert read.manifest == model.manifest
    np.testing.assert_equal(dict(read.arrays), dict(model.arrays))


def test_a_model_reads_back_whole(gru_file, status_file):
    for model in gru_file, status_file:
        assert_same(ModelFile.from_bytes(model.to_bytes(), "m"), model)


def test_repacking_a_model_does_no_harm(pca_file):
    assert_same(ModelFile.from_bytes(with_manifest(pca_file), "m"), pca_file)


def test_arrays_keep_their_order_whatever_their_strides(pca_file):
    transposed = np.arange(6.0).reshape(2, 3).T
    content = ModelFile.seal(pca_file.manifest, {"a": transposed}).to_bytes()
    assert ModelFile.from_bytes(content, "m").arrays["a"].tolist() == transposed.tolist()


@given(share=st.floats(0, 1, exclude_max=True))
def test_a_truncated_file_is_refused(pca_file, share):
    content = pca_file.to_bytes()
    with pytest.raises(InputError, match="m is damaged"):
        ModelFile.from_bytes(content[: int(share * len(content))], "m")


@given(at=st.integers(-250, 5000), bit=st.integers(0, 7))
def test_a_flipped_bit_is_refused_or_changes_nothing(pca_file, at, bit):
    content = bytearray(pca_file.to_bytes())
    content[at] ^= 1 << bit
    try:
        read = ModelFile.from_bytes(bytes(content), "m")
    except InputError:
        return
    assert_same(read, pca_file)


def test_an_edited_manifest_is_refused(pca_file):
    with pytest.raises(InputError, match="do not match its hash"):
        ModelFile.from_bytes(with_manifest(pca_file, step_s=1), "m")


def test_a_newer_format_asks_for_an_upgrade(pca_file):
    with pytest.raises(InputError, match=r"has model format 99.*upgrade Tuyere"):
        ModelFile.from_bytes(with_manifest(pca_file, format_version=99, novelty=1), "m")


def test_a_method_or_settings_from_another_release_ask_for_an_upgrade(pca_file):
    for change in {"method": "novel"}, {"settings": {}}:
        with pytest.raises(InputError, match="upgrade Tuyere or refit"):
            open_monitor(ModelFile.seal(pca_file.manifest.model_copy(update=change), pca_file.arrays))


def test_a_small_file_that_unpacks_past_the_limit_is_refused(pca_file):
    with pytest.raises(InputError, match="over 1 MB"):
        ModelFile.from_bytes(with_manifest(pca_file, padding=" " * 2**21), "m", 2**20)
