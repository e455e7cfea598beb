<?xml version="1.0" encoding="UTF-8"?>
<!-- What the benchmarks compare with. Not a module: bin/bench asks it for a profile's class path. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>dev.lancespark</groupId>
  <artifactId>lance-spark-rivals</artifactId>
  <version>0</version>
  <packaging>pom</packaging>

  <profiles>
    <profile>
      <id>released</id>
      <dependencies>
        <dependency>
          <groupId>org.lance</groupId>
          <artifactId>lance-spark-3.5_2.12</artifactId>
          <version>0.4.0</version>
        </dependency>
      </dependencies>
    </profile>
    <profile>
      <id>iceberg</id>
      <dependencies>
        <dependency>
          <groupId>org.apache.iceberg</groupId>
          <artifactId>iceberg-spark-runtime-3.5_2.12</artifactId>
          <version>1.12.0</version>
        </dependency>
      </dependencies>
    </profile>
  </profiles>
</project>
