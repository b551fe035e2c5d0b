# One Kafka node in KRaft mode. Its data outlives the container, which does not start Kafka while /data/hold exists.
apiVersion: v1
kind: Pod
metadata:
  name: kafka
  labels: {app: kafka}
spec:
  enableServiceLinks: false
  terminationGracePeriodSeconds: 1
  securityContext:
    runAsNonRoot: true
    runAsUser: 1000
    seccompProfile: {type: RuntimeDefault}
  containers:
    - name: kafka
      image: $IMAGE
      env:
        - {name: CLASSPATH, value: /opt/kafka/libs/*}
        - {name: JAVA_TOOL_OPTIONS, value: -Xmx512m -XX:+UseSerialGC -XX:TieredStopAtLevel=1}
      command: [sh, -ec]
      args:
        - |
          while [ -e /data/hold ]; do sleep 1; done
          cat > /data/server.properties <<END
          process.roles=broker,controller
          node.id=1
          controller.quorum.voters=1@localhost:9093
          controller.listener.names=CONTROLLER
          listeners=PLAINTEXT://:9092,CONTROLLER://localhost:9093
          advertised.listeners=PLAINTEXT://my-cluster-kafka-bootstrap.$NAMESPACE:9092
          log.dirs=/data/log
          auto.create.topics.enable=false
          offsets.topic.replication.factor=1
          offsets.topic.num.partitions=1
          group.initial.rebalance.delay.ms=0
          END
          [ -d /data/log ] || java kafka.tools.StorageTool format --cluster-id eventing-cassandra-001 --config /data/server.properties
          java kafka.Kafka /data/server.properties &
          echo $! > /data/pid
          wait
      readinessProbe:
        tcpSocket: {port: 9092}
        periodSeconds: 1
      securityContext:
        allowPrivilegeEscalation: false
        capabilities: {drop: [ALL]}
      volumeMounts:
        - {name: data, mountPath: /data}
  volumes:
    - {name: data, emptyDir: {}}
---
apiVersion: v1
kind: Service
metadata:
  name: my-cluster-kafka-bootstrap
spec:
  selector: {app: kafka}
  ports:
    - {name: tcp-kafka, port: 9092}
