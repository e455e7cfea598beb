package org.lance.spark;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.package$;
import org.junit.jupiter.api.Test;
import org.lance.CommitBuilder;
import org.lance.spark.core.store.table.Snapshot;
import org.lance.spark.testing.EverySpark;

@EverySpark
class ArchitectureTest {
  private static final String ROOT = "org.lance.spark";

  /** A package may import only from the rows above its own. */
  private static final List<List<String>> ROWS =
      List.of(
          List.of(".core.predicate"),
          List.of(".core.zone"),
          List.of(".core.slice", ".core.partition"),
          List.of(".core.knn.collect"),
          List.of(".core.knn.score"),
          List.of(".core.knn.plan"),
          List.of(".core.knn.search"),
          List.of(".core.knn.split"),
          List.of(".core.store.schema"),
          List.of(".core.store.table"),
          List.of(".core.store.page", ".core.store.zone"),
          List.of(".core.store.scan", ".core.store.ivf"),
          List.of(".core.store.commit"),
          List.of(".core.store.index", ".core.store.log"),
          List.of(".core.store.write"),
          List.of(".core.store.column", ".core.store.maintenance", ".core.store.namespace"),
          List.of(".core.store.vector", ".core.store.text"),
          List.of(".shim"),
          List.of(".config"),
          List.of(".catalyst"),
          List.of(".convert"),
          List.of(".convert.read", ".convert.write"),
          List.of(".join.task"),
          List.of(".join.split"),
          List.of(".join.match"),
          List.of(".read", ".write", ".join"),
          List.of(".read.rule", ".join.rule", ".search", ".lookup", ".backfill", ".stream"),
          List.of(".catalog", ".command"),
          List.of("", ".extensions", ".knn", ".knn.extensions"));

  private static final JavaClasses PRODUCT =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .importPackages(ROOT);

  @Test
  void aPackageImportsOnlyFromTheRowsAboveIt() {
    for (int row = 0; row < ROWS.size(); row++) {
      for (String name : ROWS.get(row)) {
        String[] forbidden =
            packages(ROWS.subList(row, ROWS.size()))
                .filter(other -> !other.equals(ROOT + name))
                .toArray(String[]::new);
        noClasses()
            .that()
            .resideInAPackage(ROOT + name)
            .should()
            .dependOnClassesThat()
            .resideInAnyPackage(forbidden)
            .allowEmptyShould(name.equals(".knn.extensions"))
            .check(PRODUCT);
      }
    }
  }

  @Test
  void everyPackageHasARow() {
    classes()
        .that()
        .doNotHaveSimpleName("package-info")
        .should()
        .resideInAnyPackage(packages(ROWS).toArray(String[]::new))
        .check(PRODUCT);
  }

  @Test
  void theCoreKnowsNoEngine() {
    noClasses()
        .that()
        .resideInAPackage(ROOT + ".core..")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("org.apache.spark..", "scala..")
        .check(PRODUCT);
  }

  @Test
  void onlyTheStoreCallsLance() {
    DescribedPredicate<JavaClass> lanceCore =
        JavaClass.Predicates.resideInAPackage("org.lance..")
            .and(JavaClass.Predicates.resideOutsideOfPackage(ROOT + ".."));
    noClasses()
        .that()
        .resideOutsideOfPackage(ROOT + ".core.store..")
        .should()
        .dependOnClassesThat(lanceCore)
        .check(PRODUCT);
    noClasses()
        .that()
        .resideInAPackage(ROOT + ".core..")
        .and()
        .resideOutsideOfPackage(ROOT + ".core.store..")
        .should()
        .dependOnClassesThat()
        .resideInAPackage("org.apache.arrow..")
        .check(PRODUCT);
  }

  @Test
  void aPackageHoldsAboutTwentyClassesAtMost() {
    assertThat(
            PRODUCT.stream()
                .filter(
                    type -> type.isTopLevelClass() && !type.getSimpleName().equals("package-info"))
                .collect(groupingBy(JavaClass::getPackageName, Collectors.counting())))
        .allSatisfy((name, classes) -> assertThat(classes).as(name).isLessThanOrEqualTo(20));
  }

  /** Any other class must be handed a version, or a statement could read two. */
  @Test
  void onlyTheStartOfAStatementAndACommitOpenTheLatestVersion() {
    assertThat(callersOf(Snapshot.class, "latest", "findLatest"))
        .containsOnly(
            "Snapshot",
            // Loading a table, for its columns and properties.
            "LanceNamespaceSparkCatalog",
            "LanceSparkDataSource",
            "PathWrites",
            "ExternalTables",
            "CatalogTables",
            "LanceNamespaceSparkSessionCatalog",
            "TableAlterations",
            "History",
            "Refs",
            // Following a table as a stream.
            "LanceStream",
            "AppendLog",
            // Dropping and vacuuming.
            "Tables",
            "Branches",
            // Choosing the version of a statement.
            "StatementVersions",
            "NamedTable",
            "LanceTable",
            // Committing.
            "Attempt",
            "Epoch",
            "CommitSearch");
  }

  @Test
  void eachSharedJobHasOneOwner() {
    assertThat(callersOf(CommitBuilder.class, "execute")).containsOnly("Attempt", "ScratchTable");
    assertThat(callersOf(Snapshot.class, "commitInLance")).containsOnly("LanceCommit");
    assertThat(callersOf(package$.class, "SPARK_VERSION")).containsOnly("SparkVersion");
    noClasses()
        .that()
        .resideOutsideOfPackage(ROOT + ".core.store.table")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("..caffeine..", "java.lang.ref")
        .check(PRODUCT);
  }

  /** The top-level classes that call, or refer to, some methods of a class. */
  private static Set<String> callersOf(Class<?> owner, String... methods) {
    return PRODUCT.stream()
        .flatMap(type -> type.getAccessesFromSelf().stream())
        .filter(
            access ->
                access.getTargetOwner().isEquivalentTo(owner)
                    && List.of(methods).contains(access.getName()))
        .map(access -> access.getOriginOwner().getName().replaceAll(".*\\.|\\$.*", ""))
        .collect(toSet());
  }

  private static Stream<String> packages(List<List<String>> rows) {
    return rows.stream().flatMap(List::stream).map(name -> ROOT + name);
  }
}
