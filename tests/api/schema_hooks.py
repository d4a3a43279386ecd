"""Gets schemathesis past the first checks, at which nearly all of its requests would stop."""

import os

import schemathesis


@schemathesis.hook
def before_call(context, case, kwargs):
    places = [(case.query, "namespace"), (case.headers, "x-rotmem-namespace")]
    places += [(case.body, "namespace")] * isinstance(case.body, dict)
    named = [(place, name) for place, name in places if place and name in place]
    if len(named) > 1:
        for place, name in named:
            del place[name]
    if len(str((case.path_parameters or {}).get("id", ""))) % 2:
        case.path_parameters["id"] = os.environ["SOLVE_ID"]
