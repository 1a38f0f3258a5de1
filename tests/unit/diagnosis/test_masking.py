import itertools

import pytest

from memoryaware.diagnosis import Options, diagnose
from memoryaware.diagnosis.masking import mask
from memoryaware.diagnosis.signatures import CATALOGUE
from unit.diagnosis.pods import container, event, exited, logged, pod, seen

SECRET = "Zq7hunter2Xy81kLm0Pq55"
FORMS = [
    "postgres://etl:{}@db:5432/runs",
    "redis://:{}@cache",
    "amqp://etl:a@b/{}@queue",
    "https://{}@github.com/org/repo.git",
    "etl:{}@tcp(db:3306)/runs",
    "password={}",
    "PGPASSWORD={} psql",
    "DB_PASS={}",
    "Server=db;User Id=etl;Pwd={};",
    "AWS_SECRET_ACCESS_KEY={}",
    "AccountKey={}==;EndpointSuffix=x",
    '{{"api_key": "{}"}}',
    '{{\\"token\\":\\"{}\\"}}',
    "{{'password': 'two words {}'}}",
    "client_secret: {}",
    "X-Api-Key: {}",
    "--password {}",
    "Command '['tool', '--api-token', '{}']' failed",
    "Authorization: Bearer {}",
    "{{'Authorization': 'Basic {}'}}",
    "sent Bearer {}",
    "https://bucket/x?X-Amz-Signature={}&a=1",
    "https://blob/x?sv=1&sig={}",
    "curl -u etl:{} https://x",
    "mysql -u etl -p{} runs",
    "CREATE USER etl IDENTIFIED BY '{}'",
    "ghp_{}",
    "glpat-{}",
    "xoxb-{}",
    "hf_{}",
    "sk-proj-{}",
    "eyJhbGciOi.{}.c2ln",
    "-----BEGIN RSA PRIVATE KEY----- {}",
]


@pytest.mark.parametrize("form", FORMS)
def test_a_secret_never_reaches_a_verdict(form):
    verdict = diagnose(seen(logged(f"error: {form.format(SECRET)}")))
    assert "hunter2" not in repr(verdict)
    assert "***" in verdict.message


@pytest.mark.parametrize("padding", range(150, 200, 7))
def test_a_secret_is_masked_before_the_line_is_cut(padding):
    assert "Zq7" not in repr(diagnose(seen(logged(f"error {'x' * padding} postgres://etl:{SECRET}@db"))))


@pytest.mark.parametrize(
    "line",
    [
        'secret "db" not found',
        "couldn't find key password in Secret team/db",
        'password authentication failed for user "etl"',
        "failed to fetch oauth token: context deadline exceeded",
        "pulling https://registry:5000/team/app@sha256:0a1b",
        "max_tokens=4096 exceeded",
        "Basic authentication is not supported",
        "ssh://git@github.com/org/repo",
    ],
)
def test_ordinary_lines_are_left_alone(line):
    assert mask(line) == line


WRITTEN = [
    seen(logged("ValueError: private words")),
    seen(logged("MemoryError: private words")),
    seen(logged("CUDA out of memory. private words")),
    seen(logged("run.sh: line 4: 17 Killed private words", 137)),
    seen(logged("cp: private words: No space left on device")),
    seen(
        pod("Failed", exited(137)),
        event("Unhealthy", "Liveness probe failed: private words"),
        event("Killing", "Container main failed liveness probe"),
    ),
    seen(pod("Failed", container(exited(137))), event("FailedPostStartHook", "for container main : private words")),
]


@pytest.mark.parametrize("evidence", WRITTEN)
def test_quoting_can_be_turned_off_without_changing_the_cause(evidence):
    quoted, silent = diagnose(evidence), diagnose(evidence, Options(quote_logs=False))
    assert "private words" in repr(quoted)
    assert "private" not in repr(silent)
    assert (silent.cause, silent.remedy) == (quoted.cause, quoted.remedy)
    assert "()" not in silent.message


@pytest.mark.parametrize("signature", CATALOGUE, ids=lambda each: each.tool)
def test_no_known_message_carries_its_line_into_a_verdict(signature):
    for sample, code in itertools.product(signature.wordings.values(), (1, 137)):
        evidence = seen(logged(f"plum7\n{sample} /plum7\n", code))
        assert "plum7" not in repr(diagnose(evidence, Options(quote_logs=False)))
