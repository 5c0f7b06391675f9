data { vector[8] y; }
transformed data { vector[8] sigma = y + 2; }
parameters { real mu; real<lower=0> tau; vector[8] z; }
model {
  mu ~ normal(0, 5);
  tau ~ cauchy(0, 5);
  z ~ std_normal();
  y ~ normal(mu + tau * z, sigma);
}
