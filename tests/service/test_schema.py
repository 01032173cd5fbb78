"""Schemathesis, seeded: no 500, and no answer outside the published schema."""

import subprocess
import sys

CHECKS = (
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_schema_conformance",
)
# Left alone, nearly every generated request would end at its profile's name.
CONFIG = """
[dictionaries.profiles]
values = ["airy-paper", "umimo-64", "umimo-256"]

[dictionaries.sets]
values = ["dft", "compact"]

[parameters]
"body.profile" = { dictionary = "profiles", probability = 0.9 }
"path.name" = { dictionary = "profiles", probability = 0.5 }
"path.probe_set" = { dictionary = "sets", probability = 0.5 }
"""


def test_generated_requests_get_documented_answers(service_url, tmp_path):
    (tmp_path / "schemathesis.toml").write_text(CONFIG)
    options = ["--seed=1", "--max-examples=20", "--phases=examples,fuzzing", "--no-color"]
    command = ["run", f"{service_url}/openapi.json", f"--checks={','.join(CHECKS)}", *options]
    result = subprocess.run(
        [sys.executable, "-m", "schemathesis.cli", *command],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stdout + result.stderr
    assert "Tested: 12" in result.stdout
