import java.util.List;
import java.util.TreeSet;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import scala.Tuple2;

/** Two Spark jobs over generated rows. The arguments are their number, and then any of "shuffle" and "sql". */
public class SparkJobs {
    private static final int PARTITIONS = 4;

    static void shuffle(SparkSession spark, long rows) {
        JavaRDD<Long> numbers = spark.range(0, rows, 1, PARTITIONS).toJavaRDD();
        List<Tuple2<Long, String>> commonest = numbers
                .mapToPair(n -> new Tuple2<>("word" + n * n % 10_007, 1L))
                .reduceByKey(Long::sum)
                .mapToPair(Tuple2::swap)
                .reduceByKey((a, b) -> a.compareTo(b) < 0 ? a : b)
                .sortByKey(false)
                .take(2);
        System.out.println("shuffle " + commonest);
    }

    static void sql(SparkSession spark, long rows) {
        spark.range(0, rows, 1, PARTITIONS).selectExpr("id % 1000 AS customer", "id * 7 % 101 AS amount")
                .createOrReplaceTempView("orders");
        spark.range(1000).selectExpr("id", "concat('region', id % 3) AS region").createOrReplaceTempView("customers");
        List<Row> totals = spark.sql("""
                SELECT region, count(DISTINCT customer), sum(amount)
                FROM orders JOIN customers ON customer = id GROUP BY region ORDER BY region""").collectAsList();
        System.out.println("sql " + totals);
    }

    static void showVms(SparkSession spark) {
        long driver = ProcessHandle.current().pid();
        List<String> executors = spark.range(0, PARTITIONS, 1, PARTITIONS).toJavaRDD()
                .map(n -> System.getProperty("java.vm.name")
                        + (ProcessHandle.current().pid() == driver ? ", in the driver" : ", in other processes"))
                .collect();
        System.out.println("driver " + System.getProperty("java.vm.name"));
        System.out.println("executors " + new TreeSet<>(executors));
    }

    public static void main(String[] args) {
        SparkSession spark = SparkSession.builder().config("spark.sql.shuffle.partitions", PARTITIONS).getOrCreate();
        for (String job : List.of(args).subList(1, args.length)) {
            switch (job) {
                case "shuffle" -> shuffle(spark, Long.parseLong(args[0]));
                case "sql" -> sql(spark, Long.parseLong(args[0]));
                default -> throw new IllegalArgumentException("No job is called " + job);
            }
        }
        showVms(spark);
        spark.stop();
    }
}
