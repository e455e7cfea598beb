package org.lance.spark.stream;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import org.apache.spark.sql.connector.read.streaming.Offset;
import org.lance.spark.core.store.log.LogPosition;

/** A position in a table's log, as a stream's checkpoint stores it. */
final class StreamOffset extends Offset {
  private static final ObjectMapper JSON = new ObjectMapper();

  final LogPosition position;

  StreamOffset(LogPosition position) {
    this.position = position;
  }

  static StreamOffset parse(String json) {
    try {
      JsonNode fields = JSON.readTree(json);
      return new StreamOffset(
          new LogPosition(
              fields.required("version").asLong(),
              fields.required("rows").asLong(),
              fields.required("snapshot").asBoolean(),
              fields.required("commit").asText()));
    } catch (JsonProcessingException | IllegalArgumentException e) {
      throw new IllegalArgumentException(
          "The checkpoint holds an offset that is not a Lance table's. Use a new checkpoint.", e);
    }
  }

  @Override
  public String json() {
    return JSON.createObjectNode()
        .put("version", position.version())
        .put("rows", position.rows())
        .put("snapshot", position.isSnapshot())
        .put("commit", position.commit())
        .toString();
  }
}
