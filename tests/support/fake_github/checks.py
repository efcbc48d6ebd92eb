"""Check runs."""

from . import rules
from .messages import ApiError, build_json_response, build_not_found_error
from .rest import NOT_ACCESSIBLE, register_operation

MAX_TEXT_BYTES = 65_535


def serialize_run(run):
    return {key: value for key, value in run.items() if key != "annotations"}


def update_run(run, body):
    if body.get("status") == "completed" and "conclusion" not in body:
        rules.reject_request("A completed check run needs a conclusion")
    output = dict(body.get("output", {}))
    added = output.pop("annotations", [])
    texts = [output.get("summary", ""), output.get("text", ""), *(item["message"] for item in added)]
    if any(len(text.encode()) > MAX_TEXT_BYTES for text in texts):
        rules.reject_request(f"Only {MAX_TEXT_BYTES} bytes are allowed")
    if any(not 1 <= item["start_line"] <= item["end_line"] for item in added):
        rules.reject_request("An annotation's lines must be in order")
    run["annotations"] += added  # an update appends
    output = {**run["output"], **output, "annotations_count": len(run["annotations"])}
    run.update({"status": "completed"} if "conclusion" in body else {}, **{**body, "output": output})


@register_operation("checks/create")
def create_check_run(call):
    if not call.login.endswith("[bot]"):
        raise ApiError(403, "You must authenticate via a GitHub App.")
    try:
        call.github.git.sha(call.body["head_sha"])
    except LookupError:
        rules.reject_request("No commit found for SHA")
    app = {"slug": call.login.removesuffix("[bot]")}
    run = {"id": next(call.github.ids), "app": app, "status": "queued", "conclusion": None, "external_id": ""}
    run.update(output={}, annotations=[], pull_requests=[])
    update_run(run, call.body)
    call.github.check_runs.append(run)
    return build_json_response(serialize_run(run), 201)


@register_operation("checks/update")
def update_check_run(call):
    run = next((run for run in call.github.check_runs if run["id"] == int(call.arguments["check_run_id"])), None)
    if run is None:
        raise build_not_found_error()
    if f"{run['app']['slug']}[bot]" != call.login:
        raise ApiError(403, NOT_ACCESSIBLE)
    update_run(run, call.body)
    return build_json_response(serialize_run(run))


@register_operation("checks/list-for-ref")
def list_for_ref(call):
    runs = [run for run in call.github.check_runs if run["head_sha"] == call.arguments["ref"]]
    runs = [run for run in runs if call.query.get("check_name", run["name"]) == run["name"]]
    if call.query.get("filter", "latest") == "latest":
        runs = list({(run["app"]["slug"], run["name"]): run for run in runs}.values())
    if "app_id" in call.query:
        app = call.github.app
        runs = [run for run in runs if (run["app"]["slug"], int(call.query["app_id"])) == (app.slug, app.id)]
    return build_json_response({"total_count": len(runs), "check_runs": [serialize_run(run) for run in reversed(runs)]})
