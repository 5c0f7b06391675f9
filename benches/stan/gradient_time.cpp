// Stands in for CmdStan's main. Given a data file, it prints the least time of one gradient, in nanoseconds.
#include <stan/model/model_header.hpp>

#include <chrono>
#include <fstream>
#include <iostream>
#include <stan/io/json/json_data.hpp>
#include <stan/model/gradient.hpp>

stan::model::model_base& new_model(stan::io::var_context&, unsigned int, std::ostream*);

int main(int, char** arguments) {
  using Clock = std::chrono::steady_clock;
  std::ifstream text(arguments[1]);
  stan::json::json_data data(text);
  auto& model = new_model(data, 1, nullptr);
  Eigen::VectorXd point = Eigen::VectorXd::Constant(model.num_params_r(), 0.3), slopes;
  double height, least = INFINITY;
  for (auto end = Clock::now() + std::chrono::milliseconds(250); Clock::now() < end;) {
    auto begun = Clock::now();
    for (int call = 0; call < 100; call++) stan::model::gradient(model, point, height, slopes);
    least = std::min(least, (Clock::now() - begun) / std::chrono::nanoseconds(1) / 100.0);
  }
  std::cout << least << "\n";
}
