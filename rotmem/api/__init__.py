"""HTTP: the API, the OpenAI endpoint and the dashboard."""

from importlib.metadata import version

from fastapi import FastAPI

from rotmem.api import dashboard, endpoint, failures, memory, metrics, solving, status, transfer
from rotmem.api.endpoint.preambles import Preambles
from rotmem.api.gate import Gate
from rotmem.app import App
from rotmem.jobs import Jobs


def create_api(app: App, jobs: Jobs) -> FastAPI:
    api = FastAPI(title="rotmem", version=version("rotmem"), docs_url=None, redoc_url=None)
    api.state.app, api.state.jobs = app, jobs
    api.state.preambles, api.state.exports = Preambles(), transfer.slots()
    for module in (solving, endpoint, memory, transfer, status, metrics, dashboard):
        api.include_router(module.router, responses=failures.DOCUMENTED)
    failures.install(api)
    metrics.install(api, app, jobs)
    api.add_middleware(Gate, rotmem=app)
    return api
