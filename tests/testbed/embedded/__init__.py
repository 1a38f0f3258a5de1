"""The embedded cluster. `launch` starts it and `handle` drives it; the rest is what runs:

keeper                   in the caller's namespaces; cleans up when the cluster or its owner ends
└─ control_plane         PID 1 of private PID, network and mount namespaces: all below dies with it
   ├─ etcd, API server, controller manager, scheduler
   └─ node               one a node, in namespaces and a cgroup of its own
      └─ containerd, kubelet
"""
