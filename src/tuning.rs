//! The thresholds that choose between routes, each with what it trades.
//!
//! They are shapes and counts, never timings, so a choice is the same on any number of threads.
//! Set them on a [`Context`](crate::Context) to force a route.

/// How a search scores dense rows against centres. Every route gives the same result.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Route {
    /// A row in each lane: least work for each row, and so best for few columns.
    RowLanes,
    /// The same in sixteen bits, then float32 for the few rows that this leaves open.
    ShortLanes,
    /// The float32 tile.
    Tiled,
    /// The eight-bit tile, then float32 for what it leaves open.
    Screened,
}

impl Route {
    pub fn in_lanes(self) -> bool {
        matches!(self, Self::RowLanes | Self::ShortLanes)
    }

    pub fn in_integers(self) -> bool {
        matches!(self, Self::ShortLanes | Self::Screened)
    }
}

/// Costs are in vector instructions.
#[derive(Debug, Clone, PartialEq)]
pub struct Tuning {
    /// Up to this many columns, SYRK divides the rows among threads, and each holds a whole result.
    /// With more, it divides the result among them, and each reads every row.
    pub syrk_shared_columns: usize,
    /// A smaller matrix is decomposed whole: Lanczos' set-up would cost more than it saves.
    pub lanczos_least_size: usize,
    /// Lanczos also needs this many rows for each eigenpair wanted.
    pub lanczos_size_per_pair: usize,
    /// Wider tables are summarised in bands of half this width, which reads each row in parts but
    /// keeps the running statistics in the first-level cache.
    pub unbanded_columns: usize,

    /// From this many multiply-adds, PCA of float32 tries float32 products: half the time, at the
    /// risk of a second pass in float64.
    pub single_products_least_work: f64,
    /// What a stored value costs in a sparse product, in dense multiply-adds. A lower cost gives
    /// Lanczos a polynomial filter of higher degree: more products, and a shorter basis.
    pub filter_value_cost: f64,
    /// Up to this many rows are projected one by one, which spares packing the axes.
    pub unpacked_rows: usize,

    /// Forces a route, in place of the search's cost model and its trial of the integer kernels.
    pub route: Option<Route>,
    /// The cost of reading a byte of a table larger than the cache. More favours eight bits.
    pub byte_cost: f64,
    /// If scanning all the centres in lanes costs more than this for a row, and the centres lie in
    /// clumps, each clump is searched apart. That skips far clumps, but reads the row twice.
    pub splitting_cost: f64,
    /// Yinyang's groups of centres are sized so that scanning one costs this much for a row.
    /// Smaller groups skip more centres, but have more bounds to read.
    pub group_cost: f64,
    /// The cost of adding a row to the list for one panel of centres. If the lists cost more than
    /// the bounds save, a block of rows is scored against every panel.
    pub listing_cost: f64,
    /// What sorting a row by its label costs, for Exponion to search only the centres around it.
    pub sorting_cost: f64,
    /// The cost, for each pair of centres, of Exponion's lists of nearby centres. The lists are
    /// dropped once they save less than they cost.
    pub centre_pair_cost: f64,
    /// What keeping a row's bound costs in Hamerly's method. It is kept only while it saves more.
    pub bound_cost: f64,
    /// Up to this many rows are labelled from the centres as they are stored, which is slower for
    /// each row and spares laying the centres out.
    pub streamed_rows: usize,
    /// Under size limits, each cluster starts with a list of moves to this many other clusters, for
    /// at least as many of its rows. Shorter lists are quicker to make, but are remade more often.
    pub least_listed: usize,
    /// Under size limits, the search runs on a sample of this many rows a centre. Fewer is quicker,
    /// and more often finds gains that do not hold on all the rows.
    pub limited_rows_per_centre: usize,
    /// The least size of that sample.
    pub limited_least_rows: usize,

    /// k-means++ makes a pass for each centre, so it runs on a coreset of this many rows a centre.
    /// More finds smaller clusters.
    pub seeding_rows_per_centre: usize,
    /// The least size of that coreset.
    pub seeding_least_rows: usize,
    /// k-means++ picks this many centres, divided by the number of columns, with one pass each. It
    /// picks the rest in batches, which cost more for each row that a candidate is nearest to.
    pub batched_seeding_cost: f64,
    /// k-means++ may cost this share of the Lloyd steps that the caller allowed. Past that it takes
    /// fewer rows and trials.
    pub seeding_share: f64,
    /// Refining may take this many Lloyd steps for each that the first run took.
    pub refining_share: f64,
    /// A small table also gets random swaps, for up to this many multiply-adds.
    pub spare_work: f64,
    /// From this many centres times columns, e-means gains more than breathing does for its cost.
    pub annealing_least_values: usize,
    /// Refining runs on a coreset of this many rows a centre. Fewer is quicker, and more often
    /// finds gains that do not hold on all the rows.
    pub breathing_rows_per_centre: usize,
    /// The least size of that coreset.
    pub breathing_least_rows: usize,

    /// Up to this many multiply-adds, neighbours are exact even if they need not be.
    pub exact_neighbours_most_work: f64,
    /// With fewer rows, an inverted file's cells are too few to rule out much.
    pub cells_least_rows: usize,
    /// From this many columns, an approximate search may estimate in eight bits. It then has to
    /// measure the rows that it keeps again, which shorter rows do not repay.
    pub estimated_least_columns: usize,
    /// The estimates that a descent on the graph is expected to take for each neighbour and link.
    /// The cells alone are searched unless a shorter search of them saves more than those cost.
    pub descent_estimates: f64,
    /// What one of them costs, in rows of a cell, which are scored many at a time.
    pub estimate_cost: f64,
    /// A sparse query that shares columns with under this share of the rows scores only those. Any
    /// other query scans all the rows, which is quicker for each row.
    pub listed_share: f64,
    /// What setting up t-SNE's mesh costs, in pairs of the exact repulsion.
    pub mesh_cost: f32,
    /// From this many rows, t-SNE may follow its brisk schedule. A smaller map would gain little.
    pub brisk_least_rows: usize,

    /// Up to this many columns, a silhouette takes distances from differences. That costs no more
    /// than inner products do, and is more accurate.
    pub difference_columns: usize,
    /// Labels are counted in a table of up to this many cells for each label, and else sorted.
    pub cells_per_label: usize,
}

impl Default for Tuning {
    fn default() -> Self {
        Self {
            syrk_shared_columns: 1100,
            lanczos_least_size: 300,
            lanczos_size_per_pair: 12,
            unbanded_columns: 1024,
            single_products_least_work: 1e9,
            filter_value_cost: 10.0,
            unpacked_rows: 4,
            route: None,
            byte_cost: 0.4,
            splitting_cost: 600.0,
            group_cost: 48.0,
            listing_cost: 8.0,
            sorting_cost: 75.0,
            centre_pair_cost: 20.0,
            bound_cost: 30.0,
            streamed_rows: 24,
            least_listed: 16,
            limited_rows_per_centre: 100,
            limited_least_rows: 2000,
            seeding_rows_per_centre: 32,
            seeding_least_rows: 3000,
            batched_seeding_cost: 5000.0,
            seeding_share: 0.1,
            refining_share: 1.0,
            spare_work: 8e7,
            annealing_least_values: 1000,
            breathing_rows_per_centre: 400,
            breathing_least_rows: 5000,
            exact_neighbours_most_work: 2e9,
            cells_least_rows: 3000,
            estimated_least_columns: 40,
            descent_estimates: 7.0,
            estimate_cost: 4.5,
            listed_share: 0.08,
            mesh_cost: 3e5,
            brisk_least_rows: 5000,
            difference_columns: 6,
            cells_per_label: 2,
        }
    }
}
