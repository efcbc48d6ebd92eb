"""Published schemas that tests check against. They are downloaded, and never committed."""

import base64
import hashlib
import io
import json
import os
import tarfile
import urllib.request


def download_json_file(package, version, sha512, member):
    registry = os.environ.get("npm_config_registry") or "https://registry.npmjs.org"  # noqa: SIM112
    url = f"{registry.rstrip('/')}/{package}/-/{package.rpartition('/')[2]}-{version}.tgz"
    with urllib.request.urlopen(url, timeout=120) as response:
        tarball = response.read()
    if base64.b64encode(hashlib.sha512(tarball).digest()).decode() != sha512:
        raise RuntimeError(f"{package} {version} does not have the pinned checksum")
    with tarfile.open(fileobj=io.BytesIO(tarball), mode="r|gz") as archive:
        return json.load(archive.extractfile(next(entry for entry in archive if entry.name == member)))
