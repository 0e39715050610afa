"""A Ray cluster in this machine that listens on loopback and contacts nothing else."""

import contextlib
import os
import tempfile
from unittest import mock

SETTINGS = {
    # Otherwise Ray replaces a loopback address by the machine's own. It reads this as it is imported.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_enable_metrics_collection": "0",
    "RAY_ACCEL_ENV_VAR_OVERRIDE_ON_ZERO": "0",
}


@contextlib.contextmanager
def local_cluster(nodes, store_bytes=150 << 20):
    """Starts nodes of one core each, and joins them."""
    with tempfile.TemporaryDirectory() as folder, mock.patch.dict(os.environ, SETTINGS, RAY_TMPDIR=folder):
        import ray
        from ray.cluster_utils import Cluster

        assert not ray._private.ray_constants.ENABLE_RAY_CLUSTER, "Ray was imported before its settings were made"
        node = {"num_cpus": 1, "node_ip_address": "127.0.0.1", "object_store_memory": store_bytes}
        cluster = Cluster()
        try:
            # Even with the dashboard and usage statistics off, the API server asks cloud providers' metadata
            # addresses where it runs, and reports that statistics are off. Tasks do not need it.
            with mock.patch("ray._private.node.Node.start_api_server"):
                cluster.add_node(include_dashboard=False, no_monitor=True, **node)
            for _ in range(nodes - 1):
                cluster.add_node(**node)
            ray.init(address=cluster.address, log_to_driver=False)
            yield
        finally:
            ray.shutdown()
            cluster.shutdown()
