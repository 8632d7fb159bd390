import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.iceberg.*;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.hadoop.HadoopTables;
import org.apache.iceberg.types.Conversions;
import org.apache.iceberg.types.Types;

/**
 * Iceberg's own library as the writer and the peer of the planning benchmark: {@code write FOLDER
 * FILES} makes a table's metadata, and {@code plan FOLDER LOW HIGH} plans a range of ids three times.
 */
public final class Planner {
  private static final int COLUMNS = 10;
  private static final int FILES_OF_A_COMMIT = 10_000;
  private static final long ROWS = 1000;

  public static void main(String[] arguments) throws Exception {
    HadoopTables tables = new HadoopTables(new Configuration());
    if (arguments[0].equals("write")) {
      write(tables, arguments[1], Integer.parseInt(arguments[2]));
      return;
    }
    for (int run = 0; run < 3; run++) {
      long start = System.nanoTime();
      TableScan scan =
          tables
              .load(arguments[1])
              .newScan()
              .filter(Expressions.greaterThanOrEqual("c1", Long.parseLong(arguments[2])))
              .filter(Expressions.lessThan("c1", Long.parseLong(arguments[3])));
      long files = 0;
      try (var tasks = scan.planFiles()) {
        for (FileScanTask task : tasks) files++;
      }
      System.out.println((System.nanoTime() - start) / 1e9 + " " + files);
    }
  }

  private static void write(HadoopTables tables, String folder, int files) {
    Schema schema =
        new Schema(
            IntStream.rangeClosed(1, COLUMNS)
                .mapToObj(
                    id ->
                        Types.NestedField.optional(
                            id, "c" + id, id <= 7 ? Types.LongType.get() : Types.StringType.get()))
                .toList());
    PartitionSpec spec = PartitionSpec.builderFor(schema).identity("c2").build();
    Table table = tables.create(schema, spec, folder);
    Random random = new Random(1);
    for (int first = 0; first < files; first += FILES_OF_A_COMMIT) {
      AppendFiles append = table.newFastAppend();
      for (int file = first; file < Math.min(files, first + FILES_OF_A_COMMIT); file++) {
        append.appendFile(
            DataFiles.builder(spec)
                .withPath(folder + "/data/" + new java.util.UUID(random.nextLong(), file) + ".parquet")
                .withPartitionPath("c2=" + file / 1000)
                .withFileSizeInBytes(50_000 + random.nextInt(10_000))
                .withMetrics(metrics(schema, file, random))
                .build());
      }
      append.commit();
    }
  }

  /** The ids in c1 rise from file to file. */
  private static Metrics metrics(Schema schema, int file, Random random) {
    Map<Integer, Long> sizes = new HashMap<>(), values = new HashMap<>(), nulls = new HashMap<>();
    Map<Integer, ByteBuffer> lower = new HashMap<>(), upper = new HashMap<>();
    for (Types.NestedField column : schema.columns()) {
      int id = column.fieldId();
      long low = id == 1 ? file * ROWS : id == 2 ? file / 1000 : random.nextInt(1000);
      long high = id == 2 ? low : low + ROWS - 1;
      sizes.put(id, 5000L + random.nextInt(1000));
      values.put(id, ROWS);
      nulls.put(id, 0L);
      lower.put(id, Conversions.toByteBuffer(column.type(), id <= 7 ? (Object) low : "a" + low));
      upper.put(id, Conversions.toByteBuffer(column.type(), id <= 7 ? (Object) high : "z" + high));
    }
    return new Metrics(ROWS, sizes, values, nulls, Map.of(), lower, upper);
  }
}
