# Packs a folder in eight shards. Set the image, the claim, the paths and the rule, then:
#
#   kubectl apply -f job.yaml --selector step=pack
#   kubectl wait --for=condition=complete --timeout=24h job/parallax-pack
#   kubectl apply -f job.yaml --selector step=verify
#
# The number after the slash in --shard must equal completions. Needs Kubernetes 1.29 or later.
apiVersion: batch/v1
kind: Job
metadata:
  name: parallax-pack
  labels: {step: pack}
spec:
  completionMode: Indexed
  completions: 8
  parallelism: 8
  backoffLimitPerIndex: 10
  podFailurePolicy:
    rules:
      # An evicted pod starts again, and skips the files that are finished.
      - action: Ignore
        onPodConditions: [{type: DisruptionTarget}]
      # A bad file or bad usage would only fail again. The other shards go on.
      # A pod that is deleted exits with 143, and is retried.
      - action: FailIndex
        onExitCodes: {operator: In, values: [1, 2]}
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      securityContext: {runAsNonRoot: true, runAsUser: 1000, runAsGroup: 1000}
      containers:
        - name: parallax
          image: parallax:latest # any image with the program on its PATH
          command: [parallax]
          args: [pack, /data/originals, --pair, right=left, -o, /data/archive, --shard, "$(SHARD)/8"]
          env:
            - name: SHARD
              valueFrom: {fieldRef: {fieldPath: "metadata.annotations['batch.kubernetes.io/job-completion-index']"}}
            - {name: GOMEMLIMIT, value: 6GiB}
            - {name: NVIDIA_DRIVER_CAPABILITIES, value: graphics} # mounts the EGL driver on GPU nodes
          resources:
            limits: {cpu: "8", memory: 8Gi} # for GPU nodes, add nvidia.com/gpu: 1
          volumeMounts: [{name: data, mountPath: /data}]
      volumes:
        - name: data
          persistentVolumeClaim: {claimName: stereo-data} # ReadWriteMany, writable by user 1000
---
apiVersion: batch/v1
kind: Job
metadata:
  name: parallax-verify
  labels: {step: verify}
spec:
  completionMode: Indexed
  completions: 8
  parallelism: 8
  backoffLimitPerIndex: 10
  podFailurePolicy:
    rules:
      - action: Ignore
        onPodConditions: [{type: DisruptionTarget}]
      - action: FailIndex
        onExitCodes: {operator: In, values: [1, 2]}
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      securityContext: {runAsNonRoot: true, runAsUser: 1000, runAsGroup: 1000}
      containers:
        - name: parallax
          image: parallax:latest
          command: [parallax]
          args: [verify, /data/archive, --originals, /data/originals, --shard, "$(SHARD)/8"]
          env:
            - name: SHARD
              valueFrom: {fieldRef: {fieldPath: "metadata.annotations['batch.kubernetes.io/job-completion-index']"}}
            - {name: GOMEMLIMIT, value: 6GiB}
            - {name: NVIDIA_DRIVER_CAPABILITIES, value: graphics}
          resources:
            limits: {cpu: "8", memory: 8Gi}
          volumeMounts: [{name: data, mountPath: /data, readOnly: true}]
      volumes:
        - name: data
          persistentVolumeClaim: {claimName: stereo-data}
