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
  <description>Tests of the built bundles on newer Sparks and with other programs; not published</description>

  <properties>
    <scala.binary.version>2.13</scala.binary.version>
    <skipTests>false</skipTests>
    <spark.version>4.3.0</spark.version>
    <tested.artifact>lance-spark-knn-4.2_2.13</tested.artifact>
    <tested.module>${project.basedir}/../${tested.artifact}</tested.module>
    <bundle.jar>${tested.module}/target/${tested.artifact}-${project.version}-bundle.jar</bundle.jar>
    <!-- By default this module runs its own tests. Its profiles run the shared suite instead. -->
    <included.tests>org/lance/spark/acceptance/*IT.java</included.tests>
    <excluded.sources>none</excluded.sources>
    <skip.suite>true</skip.suite>
    <maven.install.skip>true</maven.install.skip>
    <maven.deploy.skip>true</maven.deploy.skip>
  </properties>

  <dependencies>
    <!-- As it was compiled for its own Spark, with nothing beside it but the next Spark. -->
    <dependency>
      <groupId>dev.lancespark</groupId>
      <artifactId>${tested.artifact}</artifactId>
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
      <version>${spark.version}</version>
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
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <configuration>
          <testExcludes><exclude>${excluded.sources}</exclude></testExcludes>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <configuration><skipTests>${skip.suite}</skipTests></configuration>
      </plugin>
      <plugin><artifactId>maven-dependency-plugin</artifactId></plugin>
      <plugin>
        <artifactId>maven-failsafe-plugin</artifactId>
        <configuration>
          <argLine>${test.jvm} ${test.compiler}</argLine>
          <forkCount>${test.forks}</forkCount>
          <includes><include>${included.tests}</include></includes>
          <systemPropertyVariables>
            <lance.test.repository>${settings.localRepository}</lance.test.repository>
            <lance.test.version>${project.version}</lance.test.version>
          </systemPropertyVariables>
        </configuration>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <profile>
      <id>spark-4.1</id>
      <properties>
        <spark.version>4.1.4</spark.version>
        <tested.artifact>lance-spark-4.0_2.13</tested.artifact>
        <included.tests>**/*IT.java</included.tests>
        <excluded.sources>org/lance/spark/acceptance/**</excluded.sources>
        <skip.suite>false</skip.suite>
      </properties>
    </profile>
    <profile>
      <id>spark-4.3</id>
      <properties>
        <included.tests>**/*IT.java</included.tests>
        <excluded.sources>org/lance/spark/acceptance/**</excluded.sources>
        <skip.suite>false</skip.suite>
      </properties>
    </profile>
  </profiles>
</project>
