# The peers in R. Each job makes data like those of its Go benchmark, and returns the call to time.
# timing.py passes the arguments, and reads the best time in seconds.
args <- commandArgs(trailingOnly = TRUE)
size <- as.numeric(strsplit(args[2], "x")[[1]])
repeats <- as.integer(args[3])
mean_seconds <- as.numeric(args[4])
enough_seconds <- as.numeric(args[5])
ratings_file <- args[6]
set.seed(1)

mixed <- function(formula, data) {
  force(data)
  control <- lme4::lmerControl(calc.derivs = FALSE)
  function() lme4::lmer(formula, data, control = control)
}

grouped <- function(n, levels, slope_sd) {
  g <- sample.int(levels, n, replace = TRUE)
  x <- rnorm(n)
  y <- rnorm(levels)[g] + (1 + slope_sd * rnorm(levels)[g]) * x + rnorm(n)
  data.frame(y, x, g = factor(g))
}

jobs <- list(
  ratings = function(...) {
    # The Go benchmark reads the same data from this file.
    data <- lme4::InstEval[c("s", "d", "dept", "service", "y")]
    write.csv(data, ratings_file, quote = FALSE, row.names = FALSE)
    mixed(y ~ service + (1 | s) + (1 | d) + (1 | dept), data)
  },
  groups = function(n, levels) mixed(y ~ x + (1 | g), grouped(n, levels, 0)),
  slopes = function(n, levels) mixed(y ~ x + (x || g), grouped(n, levels, 0.5)),
  smooths = function(n, count) {
    loadNamespace("mgcv")
    x <- matrix(runif(n * count), n, dimnames = list(NULL, paste0("x", seq_len(count))))
    data <- data.frame(x, y = rowSums(sin(sweep(x, 2, seq_len(count), "*"))) + rnorm(n))
    formula <- reformulate(sprintf("s(%s, bs = 'cr', k = 10)", colnames(x)), "y")
    large <- n > 1e4 # binning the inputs pays only on many rows
    function() mgcv::bam(formula, data = data, discrete = large, nthreads = if (large) 2 else 1)
  },
  markers = function(n, p) {
    loadNamespace("rrBLUP")
    z <- matrix(as.numeric(rbinom(n * p, 2, 0.5)), n)
    covariate <- rbinom(n, 1, 0.5)
    y <- drop(z %*% rnorm(p)) * sqrt(2 / p) + 5 * covariate + rnorm(n)
    function() rrBLUP::mixed.solve(y, Z = z, X = cbind(1, covariate))
  }
)

run <- do.call(jobs[[args[1]]], as.list(size))
now <- function() as.numeric(Sys.time())
began <- now()
best <- Inf
for (i in seq_len(repeats)) {
  start <- now()
  calls <- 0
  while (now() - start < mean_seconds) {
    run()
    calls <- calls + 1
  }
  best <- min(best, (now() - start) / calls)
  if (now() - began > enough_seconds) break
}
cat(best)
