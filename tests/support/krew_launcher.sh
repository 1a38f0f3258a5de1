#!/bin/sh
# kubectl maj, as krew installs it. Some of its dependencies are compiled for each version of Python, so they cannot
# be in the archive. The first run installs them beside this file, where `krew uninstall` removes them.
set -eu
here=$(dirname "$(readlink -f "$0")")
if [ ! -e "$here/venv/ready" ]; then
  python=${MAJ_PYTHON:-python3}
  if ! "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))'; then
    echo "error: kubectl maj needs Python 3.11 or newer: put it on PATH as python3, or name it in MAJ_PYTHON" >&2
    exit 2
  fi
  echo "Installing the Python packages of kubectl maj, once ..." >&2
  "$python" -m venv "$here/venv" >&2 || exit 2
  "$here/venv/bin/python" -m pip install --quiet --disable-pip-version-check --no-compile --no-deps \
    --requirement "$here/requirements.txt" "$here"/*.whl >&2 || exit 2
  touch "$here/venv/ready"
fi
exec "$here/venv/bin/kubectl-maj" "$@"
