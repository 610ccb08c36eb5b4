# Rscript mice.R FOLDER default|cart DRAWS: draws for each N.csv, as N.METHOD, and their seconds.
suppressMessages(library(mice))
arguments <- commandArgs(trailingOnly = TRUE)
method <- if (arguments[2] == "cart") "cart" else NULL
invisible(mice(nhanes2, m = 1, method = method, printFlag = FALSE))  # loads what it needs
for (path in list.files(arguments[1], "\\.csv$", full.names = TRUE)) {
  table <- read.csv(path, stringsAsFactors = TRUE, na.strings = "", check.names = FALSE)
  seconds <- system.time(drawn <- suppressWarnings(
    # At its default, mice would leave a column empty if it repeats another.
    mice(table, m = as.integer(arguments[3]), method = method, printFlag = FALSE, seed = 1,
         remove.collinear = FALSE)
  ))[["elapsed"]]
  long <- cbind(complete(drawn, "long"), .seconds = seconds)
  write.csv(long, sub("csv$", arguments[2], path), row.names = FALSE, na = "")
}
