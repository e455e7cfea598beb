package org.lance.spark.testing;

import java.io.StringWriter;
import java.util.List;
import org.apache.logging.log4j.Level;
import org.apache.logging.log4j.LogManager;
import org.apache.logging.log4j.core.Logger;
import org.apache.logging.log4j.core.appender.WriterAppender;
import org.apache.logging.log4j.core.config.Configurator;

/** Captures the connector's warnings. */
public final class LogLines {
  private LogLines() {}

  public static List<String> warningsOf(Runnable action) {
    StringWriter lines = new StringWriter();
    WriterAppender appender =
        WriterAppender.createAppender(null, null, lines, "captured", false, true);
    Logger logger = (Logger) LogManager.getLogger("org.lance.spark");
    appender.start();
    logger.addAppender(appender);
    try {
      Configurator.setLevel(logger.getName(), Level.WARN);
      action.run();
    } finally {
      logger.removeAppender(appender);
      Configurator.setLevel(logger.getName(), Level.OFF);
    }
    return lines.toString().lines().toList();
  }
}
