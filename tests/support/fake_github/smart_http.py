"""Fetching over git's smart HTTP protocol, served by `git http-backend`."""

import base64

from .messages import Response


def serve(github, request, path):
    if not is_authorized(github, request.headers.get("Authorization")):
        return Response(401, b"Invalid username or token.\n", {"WWW-Authenticate": 'Basic realm="GitHub"'})
    if (path, request.query) == ("/info/refs", "service=git-upload-pack"):
        with github.lock:
            for pull in github.pulls.values():
                github.git.run("update-ref", f"refs/pull/{pull.number}/head", pull.head_sha)
    elif path != "/git-upload-pack":
        return Response(403, b"Only smart fetches are served.\n")
    return run_http_backend(github.git, request, path)


def run_http_backend(git, request, path):
    cgi = {
        "GIT_PROJECT_ROOT": git.git_dir,
        "GIT_HTTP_EXPORT_ALL": "1",
        "GIT_PROTOCOL": request.headers.get("Git-Protocol", ""),
        "PATH_INFO": path,
        "QUERY_STRING": request.query,
        "REQUEST_METHOD": request.method,
        "CONTENT_TYPE": request.headers.get("Content-Type", ""),
        "CONTENT_LENGTH": str(len(request.body)),
    }
    settings = ("-c", "uploadpack.allowAnySHA1InWant=true", "-c", "uploadpack.allowFilter=true")
    # The exit status is ignored: git explains a refusal, such as an unknown SHA, in the body.
    output = git.run(*settings, "http-backend", stdin=request.body, env=cgi, check=False)
    head, _, body = output.partition(b"\r\n\r\n")
    headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
    return Response(int(headers.pop("Status", "200")[:3]), body, headers)


def is_authorized(github, header):
    if header is None:
        return not github.private
    scheme, _, value = header.partition(" ")
    known = [base64.b64encode(f"x-access-token:{token}".encode()).decode() for token in github.list_tokens()]
    return scheme.lower() == "basic" and value in known
