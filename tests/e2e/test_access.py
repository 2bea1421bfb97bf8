"""Reaching DynamoDB as the AWS CLI does: signatures, credentials, TLS and proxies. Every server is on loopback."""

import base64
import contextlib
import datetime
import email.utils
import http.server
import json
import re
import select
import socket
import sys
import threading
import time
import urllib.parse

import pytest
from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials
from cryptography import x509
from harness import free_port
from live_blog import live_blog
from proxy import HANG_UP, Proxy, refusal
from tls import LOOPBACK, tls_identity

NO_KEYS = {"AWS_ACCESS_KEY_ID": None, "AWS_SECRET_ACCESS_KEY": None}
ROLE = "arn:aws:iam::123456789012:role/auditor"


@pytest.fixture
def blog(prejoin, dynalite):
    prejoin.env = {name: value for name, value in prejoin.env.items() if not name.lower().endswith("_proxy")}
    prejoin.env["HOME"] = prejoin.folder
    with live_blog(prejoin, dynalite) as blog:
        yield blog


def configure(blog, text):
    blog.prejoin.env["AWS_CONFIG_FILE"] = blog.prejoin.write("aws-config", text)


def key_ids(proxy):
    return {re.search(r"Credential=([^/]+)/", request.headers["Authorization"])[1] for request in proxy.requests}


def signed_by_botocore(request, credentials, region):
    names = re.search(r"SignedHeaders=([^,]+)", request.headers["Authorization"])[1].split(";")
    headers = {name: request.headers[name] for name in names}
    theirs = AWSRequest("POST", f"http://{request.headers['Host']}{request.path}", headers, request.raw)
    theirs.context["timestamp"] = request.headers["X-Amz-Date"]
    auth = SigV4Auth(credentials, "dynamodb", region)
    signature = auth.signature(auth.string_to_sign(theirs, auth.canonical_request(theirs)), theirs)
    return (
        f"AWS4-HMAC-SHA256 Credential={auth.scope(theirs)}, "
        f"SignedHeaders={auth.signed_headers(auth.headers_to_sign(theirs))}, Signature={signature}"
    )


@pytest.mark.parametrize(("token", "path"), [(None, ""), ("IQoJ+/b3==", "/gate/dynamo%20db/")])
def test_signatures_are_botocores(blog, token, path):
    credentials = Credentials("AKIDEXAMPLE", "wJalr/K7+secret", token)
    blog.prejoin.env |= {
        "AWS_ACCESS_KEY_ID": credentials.access_key,
        "AWS_SECRET_ACCESS_KEY": credentials.secret_key,
        "AWS_SESSION_TOKEN": token,
        "AWS_REGION": "eu-west-1",
        "AWS_ENDPOINT_URL": blog.proxy.url + path,
    }
    blog.plan_rename(1, "Zoë 山田")
    blog("apply", "fix.plan", "--yes")
    blog("audit")
    assert {"DescribeTable", "Scan", "Query", "BatchGetItem", "UpdateItem"} <= set(blog.proxy.counts)
    for request in blog.proxy.requests:
        assert request.headers["Authorization"] == signed_by_botocore(request, credentials, "eu-west-1")
        assert request.headers["X-Amz-Security-Token"] == token
        covered = {"host", "x-amz-date", "x-amz-target"} | ({"x-amz-security-token"} if token else set())
        assert covered <= set(re.split("[=;,]", request.headers["Authorization"]))


def test_a_wrong_clock_is_corrected_from_the_servers(blog):
    server_time = time.time() + 86_400

    def check_time(request):
        signed = datetime.datetime.strptime(request.headers["X-Amz-Date"], "%Y%m%dT%H%M%S%z").timestamp()
        if abs(signed - server_time) > 900:
            reply = refusal("InvalidSignatureException", "Signature expired")
            reply.headers["Date"] = email.utils.formatdate(server_time, usegmt=True)
            return reply

    blog.proxy.before = check_time
    blog("audit")
    for request in blog.proxy.requests[-1:]:
        assert request.headers["Authorization"] == signed_by_botocore(
            request, Credentials("dummy", "dummy"), "us-east-1"
        )


@pytest.mark.parametrize("fault", ["checksum", "hang up", "503"])
def test_each_request_may_fail_once(blog, fault):
    seen = set()

    def spoil(request, reply):
        if request.raw + request.operation.encode() in seen:
            return None
        seen.add(request.raw + request.operation.encode())
        reply.raw = reply.raw.replace(b"Author 1", b"Author X")
        reply.headers["x-amz-crc32"] = 1
        return {"checksum": reply, "hang up": HANG_UP, "503": refusal("ServiceUnavailable", status=503)}[fault]

    blog.proxy.after = spoil
    blog("audit")
    assert len(blog.proxy.requests) == 2 * len(seen)


# Credentials


def credential_process(blog, lifetime_seconds=3600):
    """The key id says how often the process has run."""
    script = f"""
import datetime, json, sys
with open("runs", "a+") as runs:
    runs.write("x")
    count = runs.tell()
print("Touch your security key", file=sys.stderr)
end = datetime.datetime.now(datetime.UTC) + datetime.timedelta(seconds={lifetime_seconds})
print(json.dumps({{"Version": 1, "AccessKeyId": f"RUN{{count}}", "SecretAccessKey": "hush", "SessionToken": "hush",
                  "Expiration": end.isoformat()}}))
"""
    return f"credential_process = {sys.executable} {blog.prejoin.write('keys.py', script)}\n"


def test_a_profile_gives_its_keys_region_and_endpoint(blog):
    configure(blog, f"[profile qa]\nregion = ap-south-1\nendpoint_url = {blog.proxy.url}\n")
    keys = blog.prejoin.write("aws-credentials", "[qa]\naws_access_key_id = QA\naws_secret_access_key = s\n")
    unset = dict.fromkeys(["AWS_REGION", "AWS_DEFAULT_REGION", "AWS_ENDPOINT_URL"])
    blog("audit", "--profile", "qa", env=unset | {"AWS_SHARED_CREDENTIALS_FILE": keys})
    assert key_ids(blog.proxy) == {"QA"}
    assert "/ap-south-1/dynamodb/" in blog.proxy.requests[0].headers["Authorization"]


def test_a_credential_process_runs_once_and_again_when_its_keys_expire(blog):
    configure(blog, "[profile qa]\n" + credential_process(blog))

    def expire(request):
        if request.operation == "Scan" and "RUN1/" in request.headers["Authorization"]:
            return refusal("ExpiredTokenException")

    blog.proxy.before = expire
    result = blog("audit", "--profile", "qa")
    assert key_ids(blog.proxy) == {"RUN1", "RUN2"}
    assert "Touch your security key" in result.stderr and "hush" not in result.stderr + result.stdout


def test_keys_that_stay_expired_say_so(blog):
    blog.proxy.before = lambda request: refusal("ExpiredTokenException")
    assert "from the environment have expired" in blog("audit", exit=1).stderr


@contextlib.contextmanager
def small_server(**methods):
    """Each keyword is a method of the request handler."""
    handler = type("Handler", (http.server.BaseHTTPRequestHandler,), {"log_message": lambda *_: None, **methods})
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler, bind_and_activate=False) as server:
        server.socket.bind(server.server_address)
        server.socket.listen(512)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.socket.getsockname()[1]}"
        finally:
            server.shutdown()


def test_a_chain_of_roles_is_assumed(blog, moto):
    configure(
        blog,
        f"[profile base]\n{credential_process(blog)}"
        f"[profile hop]\nrole_arn = {ROLE}-hop\nsource_profile = base\n"
        f"[profile qa]\nrole_arn = {ROLE}\nsource_profile = hop\nexternal_id = x42\nduration_seconds = 1800\n",
    )
    with Proxy(moto) as sts:
        blog("audit", "--profile", "qa", env={"AWS_ENDPOINT_URL_STS": sts.url})
    first, second = (dict(urllib.parse.parse_qsl(request.raw.decode())) for request in sts.requests)
    assert first["RoleArn"] == f"{ROLE}-hop" and "RUN1/" in sts.requests[0].headers["Authorization"]
    assert (second["RoleArn"], second["ExternalId"], second["DurationSeconds"]) == (ROLE, "x42", "1800")
    (used,) = key_ids(blog.proxy)
    assert used.startswith("ASIA") and used not in key_ids(sts)


def test_a_web_identity_token_is_exchanged(blog, moto):
    token = blog.prejoin.write("token", "header.payload.signature\n")
    with Proxy(moto) as sts:
        pod = {"AWS_ENDPOINT_URL_STS": sts.url, "AWS_WEB_IDENTITY_TOKEN_FILE": token, "AWS_ROLE_ARN": ROLE}
        blog("audit", env=NO_KEYS | pod)
    assert urllib.parse.parse_qs(sts.requests[0].raw.decode())["WebIdentityToken"] == ["header.payload.signature"]
    assert key_ids(blog.proxy).pop().startswith("ASIA")


@pytest.fixture
def container(blog):
    """The variables of a container whose role has the key id TASK."""

    def give_keys(handler):
        keys = {"AccessKeyId": "TASK", "SecretAccessKey": "s", "Token": "t", "Expiration": "2099-01-01T00:00:00Z"}
        handler.send_response(200 if handler.headers["Authorization"] == "pod-token" else 403)
        handler.end_headers()
        handler.wfile.write(json.dumps(keys).encode())

    with small_server(do_GET=give_keys) as url:
        token = blog.prejoin.write("pod-token", "pod-token")
        yield {"AWS_CONTAINER_CREDENTIALS_FULL_URI": f"{url}/keys", "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE": token}


def test_a_containers_role_is_used(blog, container):
    blog("audit", env=NO_KEYS | container)
    assert key_ids(blog.proxy) == {"TASK"}


FAILING_PROFILES = {
    "sso": (
        "sso_session = corp\nsso_account_id = 111122223333\nsso_role_name = Auditor\n"
        "[sso-session corp]\nsso_region = us-east-1\nsso_start_url = https://localhost/start\n",
        "aws sso login --profile qa",
    ),
    "older sso": (
        "sso_start_url = https://localhost/start\nsso_region = us-east-1\n"
        "sso_account_id = 111122223333\nsso_role_name = Auditor\n",
        "aws sso login --profile qa",
    ),
    "login": ("login_session = arn:aws:iam::111122223333:user/mara\n", "aws login --profile qa"),
    "process": ("credential_process = false\n", "credential_process of the AWS profile qa failed"),
    "process output": ("credential_process = echo hush\n", "did not print JSON"),
    "role": (f"role_arn = {ROLE}\nsource_profile = default\n", f"{ROLE} could not be assumed"),
    "role with no source": (f"role_arn = {ROLE}\nsource_profile = gone\n", "no AWS profile named gone"),
    "mfa": (f"role_arn = {ROLE}\nsource_profile = default\nmfa_serial = x\n", "export-credentials"),
    "half a key": ("aws_access_key_id = QA\n", "no secret key"),
    "empty": ("region = us-east-1\n", "profile qa has no credentials"),
}


@pytest.mark.parametrize("case", FAILING_PROFILES)
@pytest.mark.parametrize("by_flag", [True, False])
def test_a_named_profile_that_fails_never_becomes_another_identity(blog, container, case, by_flag):
    settings, advice = FAILING_PROFILES[case]
    configure(blog, f"[default]\naws_access_key_id = OTHER\naws_secret_access_key = s\n[profile qa]\n{settings}")
    flags, env = (["--profile", "qa"], {}) if by_flag else ([], NO_KEYS | {"AWS_PROFILE": "qa"})
    with small_server(do_POST=lambda handler: handler.send_error(403)) as sts:
        result = blog("audit", *flags, env=container | env | {"AWS_ENDPOINT_URL_STS": sts}, exit=1)
    assert advice in " ".join(result.stderr.split()) and "hush" not in result.stderr
    assert not blog.proxy.requests


@pytest.mark.parametrize(
    ("flags", "env", "cause", "next_step"),
    [
        ([], NO_KEYS, "No AWS credentials were found", "aws login"),
        (["--profile", "typo"], {}, "no AWS profile named typo", "list-profiles"),
        ([], {"AWS_REGION": None, "AWS_DEFAULT_REGION": None}, "No AWS region is set", "--region"),
        (["--endpoint-url", "localhost:8000"], {}, "not an http or https address", "http://localhost:8000"),
        (["--table", "blog=blgo"], {}, "no table named blgo", "Did you mean"),
        (["--table", "blog=blgo"], {}, "no table named blgo", "--table blog=NAME"),
        (["--table", "blog=b"], {}, "no table named b ", "--region"),
    ],
)
def test_a_mistake_gives_its_cause_and_the_next_step(blog, flags, env, cause, next_step):
    error = " ".join(blog("audit", *flags, env=env, exit=1).stderr.split())
    assert cause in error and next_step in error


def test_a_refused_connection_names_the_endpoint(blog):
    url = f"http://127.0.0.1:{free_port()}"
    error = " ".join(blog("audit", "--endpoint-url", url, exit=1).stderr.split())
    assert f"{url}: the connection was refused" in error and "Start the server" in error


@pytest.mark.parametrize("operation", ["DescribeTable", "DescribeTimeToLive", "Query", "BatchGetItem", "UpdateItem"])
def test_access_denied_names_the_missing_action(blog, operation):
    blog.plan_rename(1, "Mara V.")
    blog.proxy.before = lambda request: request.operation == operation and refusal("AccessDeniedException")
    error = " ".join(blog("apply", "fix.plan", "--yes", exit=1).stderr.split())
    assert f"dynamodb:{operation} on the table {blog.table}" in error and "check --iam" in error


# TLS and proxies


@pytest.fixture
def secure(blog, dynalite, tmp_path):
    """A TLS endpoint that the blog's commands use, with its authority in `ca_file`."""
    context, ca_file = tls_identity(tmp_path / "tls", LOOPBACK)
    with Proxy(dynalite, tls=context) as proxy:
        proxy.ca_file = ca_file
        blog.prejoin.use(proxy)
        yield proxy


def test_tls_works_with_a_trusted_certificate(blog, secure):
    configure(blog, f"[default]\nca_bundle = {secure.ca_file}\n")
    blog.plan_rename(1, "Mara V.")
    blog("apply", "fix.plan", "--yes")
    assert blog.name_on(1) == "Mara V."
    blog("audit", env={"AWS_CONFIG_FILE": "/dev/null", "AWS_CA_BUNDLE": secure.ca_file})


@pytest.mark.parametrize("case", ["the system's authorities", "another authority", "another host"])
def test_tls_fails_with_an_untrusted_certificate(blog, secure, tmp_path, case):
    env = {
        "the system's authorities": {},
        "another authority": {"AWS_CA_BUNDLE": tls_identity(tmp_path / "other", x509.DNSName("localhost"))[1]},
        "another host": {
            "AWS_CA_BUNDLE": secure.ca_file,
            "AWS_ENDPOINT_URL": secure.url.replace("127.0.0.1", "localhost"),
        },
    }[case]
    error = blog("audit", env=env, exit=1).stderr
    assert "certificate" in error and "AWS_CA_BUNDLE" in error
    assert not secure.requests


@pytest.mark.parametrize("content", [None, "", "not a certificate"])
def test_a_bad_ca_bundle_is_named(blog, secure, content):
    if content is not None:
        blog.prejoin.write("bundle.pem", content)
    assert "bundle.pem" in blog("audit", env={"AWS_CA_BUNDLE": "bundle.pem"}, exit=1).stderr


def test_https_goes_through_a_proxys_tunnel(blog, secure):
    tunnels = []

    def connect(handler):
        if handler.headers["Proxy-Authorization"] != "Basic " + base64.b64encode(b"me:p@ss").decode():
            return handler.send_error(407)
        tunnels.append(handler.path)
        with socket.create_connection(("127.0.0.1", secure.server_port)) as far, contextlib.suppress(OSError):
            handler.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            other = {far: handler.connection, handler.connection: far}
            while data := (source := select.select(list(other), [], [])[0][0]).recv(65536):
                other[source].sendall(data)

    blog.prejoin.env["AWS_CA_BUNDLE"] = secure.ca_file
    with small_server(do_CONNECT=connect) as url:
        error = blog("audit", env={"HTTPS_PROXY": url.replace("//", "//me:hush@")}, exit=1).stderr
        assert f"through the proxy {url}" in " ".join(error.split()) and "hush" not in error
        blog("audit", env={"HTTPS_PROXY": url, "NO_PROXY": "127.0.0.1"})
        assert not tunnels
        blog("audit", env={"HTTPS_PROXY": url.replace("//", "//me:p%40ss@")})
    assert set(tunnels) == {f"127.0.0.1:{secure.server_port}"}


def test_http_is_forwarded_by_a_proxy(blog, dynalite):
    blog("audit", "--endpoint-url", dynalite.url, env={"http_proxy": blog.proxy.url})
    assert {request.path for request in blog.proxy.requests} == {dynalite.url + "/"}
