package org.lance.spark.core.store.ivf;

import com.google.protobuf.ByteString;
import com.google.protobuf.UnknownFieldSet;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.lance.spark.core.store.table.IndexSegment;
import org.lance.spark.core.store.table.Message;

/**
 * What an index was like when its centroids were trained. The connector notes this among the hints
 * of each segment that it builds, which other programs ignore.
 *
 * @param chosenLists the {@code num_partitions} that the user gave, or 0
 * @param rows the rows of the table
 * @param imbalance see {@link CentroidFit#imbalance}
 */
public record Training(int chosenLists, long rows, double imbalance) {
  private static final String HINT = "org.lance.spark.training";
  private static final Pattern TEXT =
      Pattern.compile("num_partitions=(\\d{1,9}) rows=(\\d{1,18}) imbalance=(\\d+\\.\\d+)");

  /** Returns what is known before the index is built. */
  public static Training begun(int chosenLists, long rows) {
    return new Training(chosenLists, rows, 0);
  }

  /** Adds what the first segments show. Later ones change nothing. */
  public Training completedBy(List<ListFileSummary> files) {
    if (imbalance > 0) {
      return this;
    }
    long[] sizes = new long[files.get(0).listSizes().size()];
    Arrays.setAll(
        sizes, list -> files.stream().mapToLong(file -> file.listSizes().get(list)).sum());
    return new Training(chosenLists, rows, CentroidFit.imbalance(sizes));
  }

  /** Returns nothing if the index has no such hint, as when another program has trained it. */
  public static Optional<Training> of(List<IndexSegment> index) {
    return index.stream()
        .map(segment -> TEXT.matcher(segment.hints().getOrDefault(HINT, "")))
        .filter(Matcher::matches)
        .findFirst()
        .map(
            text ->
                new Training(
                    Integer.parseInt(text.group(1)),
                    Long.parseLong(text.group(2)),
                    Double.parseDouble(text.group(3))));
  }

  /** Returns a segment's details, which are a protobuf Any, with this hint added. */
  public byte[] addedTo(byte[] details) {
    String text =
        String.format(
            Locale.ROOT, "num_partitions=%d rows=%d imbalance=%.2f", chosenLists, rows, imbalance);
    ByteString hint =
        field(1, ByteString.copyFromUtf8(HINT)).concat(field(2, ByteString.copyFromUtf8(text)));
    Message any = Message.parse(ByteBuffer.wrap(details));
    ByteString value = ByteString.copyFrom(any.bytes(2)).concat(field(IndexSegment.HINTS, hint));
    return field(1, ByteString.copyFromUtf8(any.text(1))).concat(field(2, value)).toByteArray();
  }

  private static ByteString field(int number, ByteString value) {
    return UnknownFieldSet.newBuilder()
        .addField(number, UnknownFieldSet.Field.newBuilder().addLengthDelimited(value).build())
        .build()
        .toByteString();
  }
}
