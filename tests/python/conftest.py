"""Fixtures for all tests."""

import os
import secrets

import pytest

pytest.register_assert_rewrite("harness", "versions")

from harness import ROOT  # noqa: E402 (the rewrite must be registered before the import)

pytest_plugins = ["cluster_fixtures", "store_fixtures"]


@pytest.fixture(scope="session")
def shared():
    """The folder of real sample files beside the repository, which not every checkout has."""
    path = ROOT.parent / "shared"
    if not path.is_dir():
        pytest.skip("needs ../shared")
    return path


@pytest.fixture(autouse=True)
def cache(tmp_path_factory, monkeypatch):
    """An empty cache of each test's own, and none of the user's credentials, endpoints or proxies."""
    for name in list(os.environ):
        if name.startswith(("AWS_", "ORTHANT_CACHE", "ORTHANT_TOKEN", "REDISCLI_")):
            monkeypatch.delenv(name)
    folder = tmp_path_factory.getbasetemp() / f"cache-{secrets.token_hex(4)}"
    files = dict.fromkeys(["AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"], os.devnull)
    for name, value in {"ORTHANT_CACHE": str(folder), "no_proxy": "*", **files}.items():
        monkeypatch.setenv(name, value)
    return folder


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(call):
    """With ORTHANT_ALL_TOOLS=1, as in CI, a test that lacks a tool fails, so that no check goes missing unnoticed."""
    report = yield
    if report.skipped and os.environ.get("ORTHANT_ALL_TOOLS") and not hasattr(report, "wasxfail"):
        reason = str(call.excinfo.value)
        if reason.startswith("needs") and not any(excuse in reason for excuse in ("../shared", "ORTHANT_FULL_TESTS")):
            report.outcome, report.longrepr = "failed", reason
    return report
