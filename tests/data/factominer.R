# Writes factominer.json. Run it from the project's root.
library(FactoMineR)
library(missMDA)
birds <- read.csv("examples/penguins.csv", stringsAsFactors = TRUE)[seq(2, 344, 4), 1:7]
birds <- birds[!is.na(birds$body_mass_g), ]
whole <- na.omit(birds)
kinds <- c("species", "island", "sex")

axes <- function(fit) list(
  eigenvalues = fit$eig[1:4, 1], percent = fit$eig[1:4, 2], scores = fit$ind$coord[1:8, ],
  cos2 = fit$var$coord, contributions = fit$var$contrib, columns = rownames(fit$var$coord),
  numbers = fit$quanti.var$coord, categories = fit$quali.var$coord
)
mca <- MCA(birds[kinds], ncp = 4, graph = FALSE)
described <- catdes(birds, 1, proba = 1)
by_name <- function(tables) lapply(tables, function(x) lapply(asplit(x, 1), as.vector))

arrests <- as.matrix(USArrests)
arrests[seq(3, 200, 7)] <- NA
imputed <- function(ncp, scale) {
  filled <- imputePCA(arrests, ncp, scale, threshold = 1e-16, maxiter = 1e5)$completeObs
  filled[is.na(arrests)]
}

writeLines(jsonlite::toJSON(list(
  famd = axes(FAMD(whole, ncp = 4, graph = FALSE)),
  mca = list(eigenvalues = mca$eig[1:4, 1], scores = mca$ind$coord[1:8, ], eta2 = mca$var$eta2),
  catdes = list(numbers = by_name(described$quanti), categories = by_name(described$category)),
  imputed = list(scaled_2 = imputed(2, TRUE), unscaled_1 = imputed(1, FALSE))
), digits = I(15)), "tests/data/factominer.json")
