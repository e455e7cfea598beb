package org.lance.spark.write;

import org.apache.spark.sql.connector.write.SupportsTruncate;
import org.apache.spark.sql.connector.write.Write;
import org.apache.spark.sql.connector.write.WriteBuilder;
import org.lance.spark.config.WriteOptions;

/** Chooses between adding to a table's rows and replacing them. */
public final class LanceWriteBuilder implements SupportsTruncate {
  private final WriteOptions options;
  private WriteTarget target;

  public LanceWriteBuilder(WriteTarget target, WriteOptions options) {
    this.target = target;
    this.options = options;
  }

  @Override
  public WriteBuilder truncate() {
    if (target.appends()) {
      target = WriteTarget.replacing(target.name(), target.location(), target.definition());
    }
    return this;
  }

  @Override
  public Write build() {
    return new LanceWrite(target, options);
  }
}
