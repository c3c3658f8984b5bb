import pytest


@pytest.fixture
def get_dated_links():
    def collect_links(net):
        return {
            (str(time.date()), *sorted(link))
            for time, graph in zip(net.times, net, strict=True)
            for link in graph.edges
        }

    return collect_links
