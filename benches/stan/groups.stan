data { vector[10000] y; array[10000] int group; }
parameters { real<lower=0> tau; real<lower=0> sigma; vector[401] z; }
model {
  vector[401] means = tau * z;
  tau ~ std_normal();
  sigma ~ std_normal();
  z ~ std_normal();
  y ~ normal(means[group], sigma);
}
