import pytest
from remote.stand_in import stand_in
from serve.servers import running_proxy

from modelshield.records.ledger import read_ledger


class Account:
    """A client of a running proxy, and its rows in the ledger."""

    def __init__(self, proxy, name):
        self.proxy, self.name, self.client = proxy, name, proxy.client(name)

    def ask(self, question="Why is the sky blue?", **fields):
        fields = {"model": "small", "messages": [{"role": "user", "content": question}]} | fields
        return self.client.chat.completions.create(**fields)

    @property
    def rows(self):
        rows = read_ledger(self.proxy.ledger, allow_empty=True)
        return [row for row in rows if row.client == self.name]


@pytest.fixture(scope="package")
def _upstream():
    with stand_in() as server:
        yield server


@pytest.fixture
def upstream(_upstream):
    _upstream.reset()
    return _upstream


@pytest.fixture(scope="package")
def proxy(_upstream, tmp_path_factory):
    with running_proxy(_upstream.url, tmp_path_factory.mktemp("proxy")) as running:
        yield running


@pytest.fixture
def open_account():
    return Account


@pytest.fixture
def account(proxy, upstream, request):
    return Account(proxy, request.node.name)
