package org.lance.spark.write;

import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.analysis.Analyzer;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.catalyst.optimizer.ComputeCurrentTime;
import org.apache.spark.sql.catalyst.optimizer.ReplaceExpressions;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.connector.catalog.TableCapability;
import org.apache.spark.sql.connector.write.DataWriter;
import org.apache.spark.sql.connector.write.LogicalWriteInfo;
import org.apache.spark.sql.connector.write.PhysicalWriteInfo;
import org.apache.spark.sql.connector.write.WriterCommitMessage;
import org.apache.spark.sql.connector.write.streaming.StreamingDataWriterFactory;
import org.apache.spark.sql.connector.write.streaming.StreamingWrite;
import org.apache.spark.sql.types.StructType;
import org.lance.spark.catalyst.Relations;
import org.lance.spark.catalyst.Scala;
import org.lance.spark.catalyst.Selection;
import org.lance.spark.config.WriteOptions;
import org.lance.spark.convert.SparkSchemas;
import org.lance.spark.convert.TableMetadata;
import org.lance.spark.core.store.log.Epoch;
import org.lance.spark.core.store.write.TableFolder;

/** Writes one batch of a stream to a catalog's table. Spark makes a new write for each batch. */
final class StreamWrite implements StreamingWrite {
  private final WriteTarget target;
  private final String query;
  private final boolean isComplete;
  private final Writers writers;
  private boolean commitAttempted;

  /** {@code columns} compute the table's columns from a row of the stream. */
  private record Writers(WriterFactory table, List<Expression> columns)
      implements StreamingDataWriterFactory {
    @Override
    public DataWriter<InternalRow> createWriter(int partitionId, long taskId, long epochId) {
      UnsafeProjection toTable = UnsafeProjection.create(Scala.list(columns));
      toTable.initialize(partitionId);
      return new TaskWriter(table) {
        @Override
        public void write(InternalRow row) {
          insert(toTable.apply(row));
        }
      };
    }
  }

  /** Shows the analyzer the table's columns. */
  private static final class Declared implements Table {
    private final TableMetadata table;

    Declared(TableMetadata table) {
      this.table = table;
    }

    @Override
    public String name() {
      return table.name();
    }

    @Override
    public StructType schema() {
      return SparkSchemas.declared(table.definition().schema());
    }

    @Override
    public Set<TableCapability> capabilities() {
      return EnumSet.of(TableCapability.BATCH_WRITE);
    }
  }

  StreamWrite(WriteTarget target, LogicalWriteInfo info, boolean isComplete) {
    this.target = target;
    this.query = info.queryId();
    this.isComplete = isComplete;
    WriteOptions options = new WriteOptions(info.options());
    this.writers =
        new Writers(
            WriterFactory.of(target, options, options.fileLimits()),
            byName(target.table(), info.schema()));
  }

  @Override
  public StreamingDataWriterFactory createStreamingWriterFactory(PhysicalWriteInfo info) {
    return writers;
  }

  @Override
  public boolean useCommitCoordinator() {
    return false;
  }

  @Override
  public void commit(long epochId, WriterCommitMessage[] messages) {
    TaskWriter.Result all = TaskWriter.Result.merge(CommitOrDiscard.resultsOf(messages));
    commitAttempted = true;
    target
        .streaming(new WriteOptions.StreamBatch(new Epoch(query, epochId), isComplete))
        .commit(all.written(), all.deleted());
  }

  @Override
  public void abort(long epochId, WriterCommitMessage[] messages) {
    if (!commitAttempted) {
      TableFolder.discard(
          target.location(),
          TaskWriter.Result.merge(CommitOrDiscard.resultsOf(messages)).written());
    }
  }

  @Override
  public String toString() {
    return "LanceWrite " + target.table().name();
  }

  /**
   * Spark passes a stream's rows on as they are. This has its analyzer match, cast and check them
   * as for an INSERT.
   */
  private static List<Expression> byName(TableMetadata table, StructType stream) {
    SparkSession spark = SparkSession.active();
    Analyzer analyzer = spark.sessionState().analyzer();
    LogicalPlan insert =
        analyzer.execute(
            Relations.appendByName(
                new Declared(table),
                spark.createDataFrame(List.<Row>of(), stream).queryExecution().analyzed()));
    analyzer.checkAnalysis(insert);
    LogicalPlan rows = ComputeCurrentTime.apply(ReplaceExpressions.apply(insert.children().head()));
    List<Attribute> input = Scala.toJava(rows.collectLeaves().head().output());
    List<Expression> columns = new ArrayList<>(Scala.toJava(rows.output()));
    for (; rows instanceof Project project; rows = project.child()) {
      columns.replaceAll(column -> Selection.below(Scala.toJava(project.projectList()), column));
    }
    return columns.stream().map(column -> Selection.bound(input, column)).toList();
  }
}
