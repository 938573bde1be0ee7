import shlex
import shutil

import pytest
from helpers import ROOT

from tinygrad_lite.models import cli


@pytest.fixture
def command(folder, capsys):
    """Runs a command that must end with `status`, and returns its stdout and stderr."""
    shutil.copy(ROOT / "docs" / "exams.csv", folder)

    def command(line, status=0):
        try:
            found = cli.main(shlex.split(line))
        except SystemExit as end:
            found = end.code
        printed = capsys.readouterr()
        assert found == status, printed.err
        return printed

    return command
