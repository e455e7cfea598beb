package org.lance.spark.command;

import java.util.List;
import org.apache.spark.sql.Row;

/** What one of the connector's statements does with its table. */
interface Statement {
  /** The result's columns, in DDL; empty for none. */
  default String columns() {
    return "";
  }

  List<Row> run(NamedTable table);
}
