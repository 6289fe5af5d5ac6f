# Prints the figures that peers_test.go expects. Run it in this folder, with lme4, mgcv and nlme.
suppressMessages({library(lme4); library(mgcv)})
options(digits = 11)
invisible(Sys.setlocale("LC_COLLATE", "C"))
d <- read.csv("../../internal/dataset/grunfeld.csv")
d$era <- ifelse(d$year < 1942, "before", ifelse(d$year < 1946, "during", "later"))
d$big <- d$firm %in% c("General Motors", "US Steel", "General Electric")
d$w <- 1 / d$value

show <- function(m, names) print(coef(summary(m))[names, 1:2])
m <- lm(invest ~ value + era + big + era:big + value:era, d, weights = w)
show(m, c("(Intercept)", "value", "eralater", "eralater:bigTRUE", "value:eraduring"))
print(drop1(m, test = "F"))
print(predict(m, d[c(1, 220), ], interval = "prediction", weights = d$w[c(1, 220)]))
show(lm(invest ~ capital:firm, d), c("capital:firmAmerican Steel", "capital:firmIBM"))
show(lm(invest ~ big + big:firm, d), c("(Intercept)", "bigFALSE:firmIBM"))
m <- lm(invest ~ value + firm, d)
print(sqrt(mean((resid(m) / (1 - hatvalues(m)))^2)))

tight <- lmerControl(optimizer = "bobyqa", optCtrl = list(rhoend = 1e-12))
d$thousands <- d$capital / 1000
m <- lmer(invest ~ value + thousands + (1 | firm) + (0 + thousands | firm) + (1 | year), d, control = tight)
show(m, c("(Intercept)", "value", "thousands"))
print(as.data.frame(VarCorr(m)))
print(ranef(m)$firm["IBM", ])

# 12 knots are what Smooth takes for 220 rows.
m <- gam(invest ~ s(capital, bs = "cr", k = 12), data = d, method = "REML")
print(predict(m, data.frame(capital = c(10, 300, 1500)), se.fit = TRUE))

m <- nlme::gls(invest ~ value, d[d$firm == "General Electric" & d$year != 1944, ], nlme::corAR1(form = ~year))
show(m, c("(Intercept)", "value"))
print(coef(m$modelStruct$corStruct, unconstrained = FALSE))
