<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
  xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.lancespark</groupId>
    <artifactId>lance-spark-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>
  <artifactId>lance-spark-acceptance</artifactId>
  <description>Tests of the built bundles that need other programs or take minutes; not published</description>

  <properties>
    <scala.binary.version>2.13</scala.binary.version>
    <skipTests>false</skipTests>
    <tested.module>${project.basedir}/../lance-spark-knn-4.2_2.13</tested.module>
    <bundle.jar>${tested.module}/target/lance-spark-knn-4.2_2.13-${project.version}-bundle.jar</bundle.jar>
    <maven.install.skip>true</maven.install.skip>
    <maven.deploy.skip>true</maven.deploy.skip>
  </properties>

  <dependencies>
    <!-- As it was compiled for Spark 4.2, with nothing beside it but the next Spark. -->
    <dependency>
      <groupId>dev.lancespark</groupId>
      <artifactId>lance-spark-knn-4.2_2.13</artifactId>
      <version>${project.version}</version>
      <classifier>bundle</classifier>
      <scope>test</scope>
      <exclusions>
        <exclusion><groupId>*</groupId><artifactId>*</artifactId></exclusion>
      </exclusions>
    </dependency>
    <dependency>
      <groupId>org.apache.spark</groupId>
      <artifactId>spark-sql_${scala.binary.version}</artifactId>
      <version>4.3.0</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>com.tngtech.archunit</groupId>
      <artifactId>archunit</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <groupId>org.codehaus.mojo</groupId>
        <artifactId>build-helper-maven-plugin</artifactId>
        <executions>
          <execution><id>shared-sources</id><phase>none</phase></execution>
          <execution>
            <id>shared-tests</id>
            <configuration>
              <sources combine.children="append"><source>${tested.module}/src/test/java</source></sources>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin><artifactId>maven-dependency-plugin</artifactId></plugin>
      <plugin>
        <artifactId>maven-failsafe-plugin</artifactId>
        <configuration>
          <argLine>${test.jvm} ${test.compiler}</argLine>
          <forkCount>${test.forks}</forkCount>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
