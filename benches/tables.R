# Writes labelled public tables, and FactoMineR's five leading axes of each, into a folder.
suppressMessages(library(FactoMineR))
folder <- commandArgs(trailingOnly = TRUE)[1]
set.seed(1)

public <- function(name, package) get(data(list = name, package = package, envir = environment()))

write <- function(name, table, truth, drop = c(), most = 3000) {
  classes <- as.character(table[[truth]])
  rows <- which(!is.na(classes))
  if (length(rows) > most) rows <- sort(sample(rows, most))
  table <- table[rows, setdiff(names(table), c(truth, drop))]
  table <- table[sapply(table, function(x) length(unique(na.omit(x))) > 1)]
  is_number <- sapply(table, is.numeric)
  # A category that starts with a digit would come back from the file as a number.
  table[!is_number] <- lapply(table[!is_number], function(x) sub("^([0-9])", "c_\\1", x))
  write.csv(cbind(table, truth = classes[rows]), file.path(folder, paste0(name, ".csv")),
            row.names = FALSE)
  for (column in names(table)) {
    x <- table[[column]]
    table[[column]] <- if (is.numeric(x)) replace(x, is.na(x), mean(x, na.rm = TRUE))
                       else factor(paste(column, x))
  }
  method <- if (all(is_number)) PCA else if (any(is_number)) FAMD else MCA
  write.csv(method(table, ncp = 5, graph = FALSE)$ind$coord,
            file.path(folder, paste0(name, ".axes")), row.names = FALSE)
}

write("HouseVotes84", public("HouseVotes84", "mlbench"), "Class")
write("Soybean", public("Soybean", "mlbench"), "Class")
write("BreastCancer", public("BreastCancer", "mlbench"), "Class", "Id")
write("DNA", public("DNA", "mlbench"), "Class", most = 1500)
write("promotergene", public("promotergene", "kernlab"), "Class")
write("income", public("income", "kernlab"), "HOUSEHOLDER", most = 2000)

write("Zoo", public("Zoo", "mlbench"), "type")
write("Ionosphere", public("Ionosphere", "mlbench"), "Class")
write("poison", public("poison", "FactoMineR"), "Sick")
write("Cars93", MASS::Cars93, "Type", c("Model", "Make", "Manufacturer"))
write("survey", MASS::survey, "Sex")
write("crabs", MASS::crabs, "sp", "index")
write("Chile", carData::Chile, "vote")
write("penguins", subset(read.csv("examples/penguins.csv"), !is.na(body_mass_g)), "species", "year")

write("iris", iris, "Species")
write("geomorphology", public("geomorphology", "FactoMineR"), "Drift")
write("Glass", public("Glass", "mlbench"), "Type")
write("Vehicle", public("Vehicle", "mlbench"), "Class")
write("PimaIndiansDiabetes", public("PimaIndiansDiabetes", "mlbench"), "diabetes")
write("Satellite", public("Satellite", "mlbench"), "classes")
write("spam", public("spam", "kernlab"), "type")
write("Shuttle", public("Shuttle", "mlbench"), "Class")
write("biopsy", MASS::biopsy, "class", "ID")
for (name in c("wine", "breast_cancer", "digits")) {
  write(name, read.csv(file.path(folder, paste0(name, ".given"))), "target")
}
