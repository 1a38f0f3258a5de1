"""What must stay true of the files themselves."""

from support import generate
from support.running import ROOT


def test_generated_files_are_up_to_date():
    stale = [
        str(path) for path, text in generate.generated_files().items() if not path.exists() or path.read_text() != text
    ]
    assert stale == [], "run: make generate"


def test_the_source_folder_does_not_shadow_pythons_operator_module():
    assert not (ROOT / "operator/__init__.py").exists()
