<?xml version="1.0" encoding="UTF-8"?>
<!-- Names the jars that hack/cassandra runs. Nothing is built from it. -->
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>dev.knative</groupId>
  <artifactId>test-cassandra</artifactId>
  <version>0</version>
  <packaging>pom</packaging>
  <dependencies>
    <dependency>
      <groupId>org.apache.cassandra</groupId>
      <artifactId>cassandra-all</artifactId>
      <version>${cassandra.version}</version>
    </dependency>
  </dependencies>
</project>
