//! The thresholds that choose between routes, each with what it trades.
//!
//! They are shapes and counts, never timings, so a choice is the same on any number of threads.
//! Set them on a [`Context`](crate::Context) to force a route.

#[derive(Debug, Clone, PartialEq)]
pub struct Tuning {
    /// Up to this many columns, threads share out SYRK's rows, and each holds a whole result.
    /// Beyond, they share out the result, and each reads every row.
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
    /// Up to this many rows are projected one by one, which spares packing the axes.
    pub unpacked_rows: usize,

    /// k-means++ makes a pass for each centre, so it runs on a coreset of this many rows a centre.
    /// More finds smaller clusters.
    pub seeding_rows_per_centre: usize,
    /// The least size of that coreset.
    pub seeding_least_rows: usize,
    /// Breathing runs on a coreset of this many rows a centre. Fewer is quicker, and more often
    /// finds gains that do not hold on all the rows.
    pub breathing_rows_per_centre: usize,
    /// The least size of that coreset.
    pub breathing_least_rows: usize,

    /// Up to this many multiply-adds, neighbours are exact even if they need not be.
    pub exact_neighbours_most_work: f64,
    /// With fewer rows, an inverted file's cells are too few to rule out much.
    pub cells_least_rows: usize,
    /// What setting up t-SNE's mesh costs, in pairs of the exact repulsion.
    pub mesh_cost: f32,

    /// With so few columns, a silhouette's differences cost no more than products, and lose less.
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
            unpacked_rows: 4,
            seeding_rows_per_centre: 32,
            seeding_least_rows: 3000,
            breathing_rows_per_centre: 400,
            breathing_least_rows: 5000,
            exact_neighbours_most_work: 2e9,
            cells_least_rows: 3000,
            mesh_cost: 3e5,
            difference_columns: 6,
            cells_per_label: 2,
        }
    }
}
