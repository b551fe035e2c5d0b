apiVersion: v1
kind: ServiceAccount
metadata:
  name: $NAME
---
apiVersion: v1
kind: Pod
metadata:
  name: $NAME
  # Istio's ambient mode applies a policy with a selector to a pod that has no labels at all.
  labels: {app: probe}
spec:
  serviceAccountName: $NAME
  terminationGracePeriodSeconds: 1
  containers:
    - name: probe
      image: $IMAGE
      securityContext:
        allowPrivilegeEscalation: false
        runAsNonRoot: true
        capabilities: {drop: [ALL]}
        seccompProfile: {type: RuntimeDefault}
