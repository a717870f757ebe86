import clojure.java.api.Clojure;
import clojure.lang.IFn;

/** Runs Clojure code over persistent collections, lazy sequences, transducers, protocols and multimethods. */
public class ClojureData implements Workload {
    private static final String SOURCE = """
            (ns bench.data (:require [clojure.string :as str] [clojure.edn :as edn]))
            (defprotocol Priced (price [this]))
            (defrecord Book [id owner pages] Priced (price [_] (* 3 pages)))
            (defrecord Disc [id owner tracks] Priced (price [_] (+ 100 (* 7 tracks))))
            (defmulti discount (fn [item] (mod (:id item) 3)))
            (defmethod discount 0 [item] (/ (price item) 10))
            (defmethod discount :default [_] 0)
            (defn mix [h x] (unchecked-add (unchecked-multiply (long h) 31) (long (hash x))))
            (defn neighbours [[x y]]
              (for [dx [-1 0 1] dy [-1 0 1] :when (not= 0 dx dy)] [(mod (+ x dx) 32) (mod (+ y dy) 32)]))
            (defn life [cells]
              (set (for [[cell n] (frequencies (mapcat neighbours cells))
                         :when (or (= n 3) (and (= n 2) (cells cell)))] cell)))
            (defn batch [^java.util.Random random]
              (let [pick (fn [n] (long (.nextInt random (int n))))
                    items (mapv #((if (zero? (pick 2)) ->Book ->Disc) % (str "user" (pick 300)) (pick 500)) (range 5000))
                    ledger (atom (sorted-map))]
                (doseq [item items]
                  (swap! ledger update-in [(:owner item) :due] (fnil + 0) (- (price item) (discount item))))
                [(edn/read-string (pr-str @ledger))
                 (transduce (comp (map price) (filter odd?) (partition-all 8) (map #(apply max %))) + items)
                 (->> items (group-by :owner) (map (fn [[k v]] [(count v) (str/upper-case k)])) sort (mapv second))
                 (nth (iterate life (set (repeatedly 400 #(vector (pick 32) (pick 32))))) 8)]))
            (fn [seed batches]
              (let [random (java.util.Random. (long seed))]
                (reduce mix 0 (mapcat identity (repeatedly batches #(batch random))))))""";
    private final IFn main = (IFn) Clojure.var("clojure.core", "load-string").invoke(SOURCE);
    private final long seed;
    private final long batches;

    public ClojureData(int scale, long seed) {
        this.seed = seed;
        this.batches = 3L * scale;
    }

    @Override public long run() {
        return (Long) main.invoke(seed, batches);
    }
}
